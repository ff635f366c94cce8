// hipemu-cc and the programs that it builds, as a user runs them.
#include <dlfcn.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "support.hpp"

namespace {

struct Result {
  int status;
  std::string output;
};

std::string contents(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

const std::string kScratch = BUILD_DIR "/scratch";

/// Runs a shell command in a scratch folder, where `cc` is hipemu-cc and $S holds the sources.
Result shell(const std::string& command) {
  std::filesystem::create_directories(kScratch);
  const std::string script = "cc() { '" HIPEMU_CC "' \"$@\"; }; S='" SOURCE_DIR "/programs'; cd '" +
                             kScratch + "' && (" + command + ") > output 2>&1";
  const int status = std::system(script.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), contents(kScratch + "/output")};
}

/// Compiles a kernel whose body is on line 2. It needs no header, and so takes no time.
Result compile_kernel(const std::string& body, const std::string& flags = "") {
  std::filesystem::create_directories(kScratch);
  std::ofstream(kScratch + "/k.hip") << "__attribute__((global)) void k(float* p, int n) {\n"
                                     << body << "\n}\n";
  return shell("cc -nogpuinc --genco k.hip " + flags);
}

Result compile_ir(const std::string& text) {
  std::filesystem::create_directories(kScratch);
  std::ofstream(kScratch + "/k.ll") << text;
  return shell("cc --genco k.ll -o k64.co");
}

}  // namespace

TEST_CASE("the portable programs print what they print on a GPU") {
  const std::string program = GENERATE("portable64", "portable32");
  const std::string settings =
      GENERATE("HIPEMU_SEED=1", "HIPEMU_SEED=2 HIPEMU_CHECKS=bounds", "HIPEMU_ORDER=reversed");
  const Result result = shell(settings + " ../" + program);
  CAPTURE(program, settings);
  CHECK(result.status == 0);
  CHECK(result.output == contents(SOURCE_DIR "/portable/expected.txt"));
}

TEST_CASE("a program in several files runs, and stops at a fault") {
  REQUIRE(shell("cc --wave 32 -O1 -MD -c \"$S/library.hip\"").status == 0);
  const Result built = shell("cc --wave=32 -O2 --offload-arch=gfx90a " SANITIZER_FLAGS
                             " \"$S/main.hip\" library.o -o app");
  REQUIRE(built.status == 0);
  CHECK_THAT(built.output, ContainsSubstring("building for gfx1100, not for gfx90a"));
  CHECK(contents(kScratch + "/library.d").starts_with("library.o:"));
  CHECK_THAT(contents(kScratch + "/library.d"), ContainsSubstring("hip_runtime.h"));
  CHECK(shell("./app").output == "32 lanes\n285\n");

  const Result faulty = shell("./app overrun");
  CHECK(faulty.status == 1);
  CHECK(faulty.output.starts_with("32 lanes\nhipemu: out-of-bounds at "));
  CHECK_THAT(faulty.output, ContainsSubstring("library.hip:8: 4-byte write at offset 40"));
  CHECK_THAT(faulty.output,
             ContainsSubstring("library.hip:12\n  in kernel (anonymous namespace)::squares(int*)"));

  const Result noted = shell("./app leaves early");
  CHECK(noted.status == 0);
  CHECK(noted.output.starts_with("hipemu: note: barrier-divergence at "));
  CHECK(std::ranges::count(noted.output, '\n') == 1);
  CHECK(shell("HIPEMU_CHECKS=all ./app leaves early").status == 1);

  CHECK(shell("HIPEMU_CHECKS=some ./app").status == 2);
  CHECK(shell("HIPEMU_ORDER=down ./app").output ==
        "hipemu: HIPEMU_ORDER must be ascending or reversed\n");
}

TEST_CASE("a library registers its kernels when it is opened") {
  REQUIRE(shell("cc -shared \"$S/library.hip\" -o library.so").status == 0);
  for (int opening = 0; opening < 2; ++opening) {
    void* library = dlopen((kScratch + "/library.so").c_str(), RTLD_NOW);
    REQUIRE(library);
    CHECK(reinterpret_cast<int (*)(int, int)>(dlsym(library, "sum_of_squares"))(4, 4) == 14);
    dlclose(library);
  }
}

TEST_CASE("what is not modelled is named with its line, and the file builds") {
  const auto [body, name] = GENERATE(table<std::string, std::string>({
      {"*p = __builtin_amdgcn_cubeid(p[0], p[1], p[2]);", "the intrinsic llvm.amdgcn.cubeid"},
      {"*p = __builtin_amdgcn_s_getreg(4);", "the intrinsic llvm.amdgcn.s.getreg for any field"},
      {"*p = ((unsigned __int128)n << 70) / n;", "udiv on integers over 64 bits"},
      {"auto* q = (__attribute__((address_space(7))) float*)p; for (; n; --n) q += (int)*q; *q = "
       "0;",
       "the type ptr addrspace(7)"},
      {R"(asm("v_mul_f32 %0, %0, %0 mul:2" : "+v"(*p));)",
       "the instruction v_mul_f32 with the modifier mul"},
      {R"(asm("v_add_u32 %0, %0, %0 clamp" : "+v"(*p));)",
       "the instruction v_add_u32 with the modifier clamp"},
      {R"(asm("v_pk_add_f16 %0, %0, 1.0" : "+v"(*p));)",
       "the instruction v_pk_add_f16 on the high half of a constant"},
      {R"(asm("v_mov_b32 %0, v1" : "=v"(*p) : "v"(n));)",
       "the instruction v_mov_b32 on a register"},
      {R"(asm("s_mov_b64 exec, 1");)", "the instruction s_mov_b64 when it changes exec"},
      {R"(asm("again%=: s_branch again%=" ::);)", "the instruction s_branch"},
      {R"(asm(".long 0xBF800000");)", "assembly that is given as numbers"},
      {R"(asm("v_cvt_pk_bf16_f32 %0, %0, %0" : "+v"(*p));)",
       "assembly that LLVM rejects for gfx942"},
  }));
  const Result result = compile_kernel(body);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, ContainsSubstring("k.hip:2: the emulator does not model " + name));
}

TEST_CASE("what is not modelled stops only a launch that reaches it, with status 3") {
  const Result built = shell("cc " SANITIZER_FLAGS " \"$S/unmodelled.hip\" -o unmodelled");
  REQUIRE(built.status == 0);
  CHECK_THAT(built.output,
             ContainsSubstring("hip:7: the emulator does not model the instruction s_ttracedata"));
  const std::string swizzle = "unmodelled.hip:14: the emulator does not model the rotate and FFT";
  CHECK_THAT(built.output, ContainsSubstring(swizzle));
  CHECK(shell("./unmodelled").output == "7\n");
  const Result stopped = shell("./unmodelled stray");
  CHECK(stopped.status == 3);
  CHECK_THAT(stopped.output, ContainsSubstring(swizzle));
}

TEST_CASE("device code that has no definition fails the build") {
  const Result result = compile_kernel(
      "extern __attribute__((device)) int far, elsewhere(int); *p = elsewhere(n); p[1] = far;");
  CHECK(result.status == 1);
  CHECK_THAT(result.output,
             ContainsSubstring("k.hip:2: the device function elsewhere(int) has no definition"));
  CHECK_THAT(result.output, ContainsSubstring("the device variable far has no definition"));
}

TEST_CASE("-fgpu-rdc links the device code of sources, objects and archives") {
  REQUIRE(shell("cc -fgpu-rdc -c \"$S/callee.hip\" && ar rcs callee.a callee.o").status == 0);
  const Result built =
      shell("cc -fgpu-rdc --hip-link " SANITIZER_FLAGS " \"$S/caller.hip\" callee.a -o linked");
  REQUIRE(built.output.empty());
  CHECK(shell("./linked").output == "44\n");
  CHECK_THAT(shell("cp callee.o twin.o; cc -shared callee.o twin.o").output,
             ContainsSubstring("multiply defined"));
}

TEST_CASE("IR needs no triple, and its sized external LDS arrays are static") {
  REQUIRE(compile_ir(R"(
    @first = external addrspace(3) global [4 x i32]
    @second = external addrspace(3) global [4 x i32]
    @dynamic = external addrspace(3) global [0 x i32]
    define amdgpu_kernel void @k(ptr addrspace(1) %out) {
      store volatile i32 5, ptr addrspace(3) @first
      store volatile i32 6, ptr addrspace(3) @second
      store volatile i32 7, ptr addrspace(3) @dynamic
      %kept = load volatile i32, ptr addrspace(3) @first
      store i32 %kept, ptr addrspace(1) %out
      ret void
    })")
              .output.empty());
  const Kernels kernels("scratch/k");
  const Buffer<int> out(1);
  kernels.run_clean("k", {1, 1, 4}, out.data());
  CHECK(out[0] == 5);
  CHECK(kernels.launch("k", {1, 1, 65536 - 31}, out.data()) == hipErrorInvalidValue);
}

TEST_CASE("IR that cannot be used says where and why") {
  const Result newer = compile_ir("\n@tenth = global float f0x3DCCCCCD\n");
  CHECK(newer.status == 1);
  CHECK_THAT(newer.output, ContainsSubstring("k.ll:2:23: "));
  CHECK_THAT(newer.output, ContainsSubstring("reads the IR of LLVM 22"));
  CHECK_THAT(compile_ir("target triple = \"nvptx64\"").output,
             ContainsSubstring("is for nvptx64, not for an AMD GPU"));
}

TEST_CASE("assembly that computes nothing is accepted") {
  const Result result =
      compile_kernel(R"asm(asm volatile("s_waitcnt vmcnt(0)" : "+v"(n) :: "memory"); *p = n;)asm");
  CHECK(result.output.empty());
  CHECK(result.status == 0);
}

TEST_CASE("the flags choose the chip that the compiler and the runtime describe") {
  const auto [flags, name, lanes, shared_kib] = GENERATE(table<std::string, std::string, int, int>({
      {"", "gfx942", 64, 64},
      {"--wave 32", "gfx1100", 32, 64},
      {"--chip=gfx950", "gfx950", 64, 160},
      {"--offload-arch=gfx1100", "gfx1100", 32, 64},
      {"--wave 64 --offload-arch=gfx1100,gfx950:xnack-", "gfx950", 64, 160},
      {"--offload-arch=gfx950 --offload-arch=gfx942", "gfx942", 64, 64},
  }));
  const Result built = compile_kernel("*p = __" + name + "__;", flags);
  REQUIRE(built.output.empty());
  hipModule_t module = nullptr;
  REQUIRE(hipModuleLoad(&module, (kScratch + "/k.co").c_str()) == hipSuccess);
  hipDeviceProp_t properties{};
  REQUIRE(hipGetDeviceProperties(&properties, 0) == hipSuccess);
  CHECK(properties.gcnArchName == name);
  CHECK(properties.warpSize == lanes);
  CHECK(properties.sharedMemPerBlock == shared_kib * std::size_t{1024});
  REQUIRE(hipModuleUnload(module) == hipSuccess);
}

TEST_CASE("bad usage says what to do") {
  const auto [arguments, remedy] = GENERATE(table<std::string, std::string>({
      {"", "no input files"},
      {"--wave 16 a.hip", "--wave takes 32 or 64"},
      {"--chip gfx90a a.hip", "--chip takes gfx942|gfx950|gfx1100"},
      {"--chip gfx950 --wave 32 a.hip", "gfx950 has waves of 64 lanes"},
      {"a.hip -o", "-o needs a value"},
      {"-c a.hip b.hip", "one source file at a time"},
      {"a.ll", "add --genco"},
  }));
  const Result result = shell("cc " + arguments);
  CHECK(result.status == 2);
  CHECK_THAT(result.output, ContainsSubstring(remedy));
}
