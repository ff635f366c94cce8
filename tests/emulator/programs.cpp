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

TEST_CASE("what is not modelled is refused by name and line") {
  const auto [body, name] = GENERATE(table<std::string, std::string>({
      {R"(asm volatile("v_mov_b32 %0, 1" : "=v"(n)); *p = n;)",
       "the inline assembly \"v_mov_b32 $0, 1\""},
      {"*p = __builtin_amdgcn_cubeid(p[0], p[1], p[2]);", "the intrinsic llvm.amdgcn.cubeid"},
      {"*p = __builtin_amdgcn_s_getreg(4);", "the intrinsic llvm.amdgcn.s.getreg"},
      {"*p = __builtin_amdgcn_ds_swizzle(n, 0xE000);", "the rotate and FFT modes"},
      {"*p = ((unsigned __int128)n << 70) / n;", "udiv on integers over 64 bits"},
      {"extern __attribute__((device)) int elsewhere(int); *p = elsewhere(n);",
       "the function elsewhere(int)"},
  }));
  const Result result = compile_kernel(body);
  CHECK(result.status == 1);
  CHECK_THAT(result.output, ContainsSubstring("k.hip:2: the emulator does not model " + name));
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
