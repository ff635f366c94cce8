#include "fuzz/data/slices.hpp"

#include <algorithm>
#include <numeric>

#include "fuzz/base/error.hpp"
#include "fuzz/base/random.hpp"
#include "fuzz/model/dtype.hpp"

namespace wavefuzz {
namespace {

/// Items [begin, end) of the sliced size.
struct Span {
  std::int64_t begin, end;
};

/// Both ends, the places where a tensor's offset passes 2^31 or 2^32, and a few at random.
std::vector<Span> choose_spans(const Plan& plan) {
  const Tensors::Slicing& slicing = plan.full.slicing;
  const std::int64_t total = slicing.total, step = slicing.step;
  const auto length = static_cast<double>(total);
  std::vector<std::int64_t> centres{0, total};
  for (const detail::TensorSpec& spec : plan.full.specs) {
    for (const double size : {elements_of(spec), elements_of(spec) * size_of(spec.dtype)}) {
      for (const double boundary : {0x1p31, 0x1p32}) {
        if (size > boundary) centres.push_back(static_cast<std::int64_t>(boundary / size * length));
      }
    }
  }
  Rng rng(plan.full.seed);
  for (int i = 0; i < 4; ++i) centres.push_back(rng.below(total));
  std::ranges::sort(centres);

  const auto reach =
      static_cast<std::int64_t>(std::max(length * std::min(0x1p14 / plan.elements, 1.0 / 64), 4.0));
  std::vector<Span> spans;
  for (const std::int64_t centre : centres) {
    const Span span{std::max<std::int64_t>(centre - reach, 0) / step * step,
                    std::min((centre + reach + step - 1) / step * step, total)};
    if (spans.empty() || span.begin > spans.back().end) spans.push_back(span);
    spans.back().end = span.end;
  }
  return spans;
}

/// Where a slice lies in a tensor: `count` runs of `bytes`, `stride` apart, from `offset` on.
struct Cut {
  std::uint64_t count, stride, offset, bytes;
};

Cut cut_of(const PreparedTensor& tensor, const detail::TensorSpec& part, const Span& span,
           const Tensors::Slicing& slicing) {
  const auto refuse = [&](std::string_view why) {
    return input_error("\"{}\" cannot be sliced: {}", part.name, why);
  };
  const auto repeats = [](const Extent& extent) { return extent.repeats > 1; };
  const Shape& shape = tensor.spec.parts.front();
  const auto axis = std::ranges::find_if(shape, repeats);
  if (tensor.spec.parts.size() > 1) throw refuse("it is stored in several parts");
  if (axis == shape.end()) {
    if (tensor.after) throw refuse("every output needs an axis of the sliced size");
    if (elements_of(part) != elements_of(tensor.spec))
      throw refuse("build its shape from the sliced size alone, or a multiple of it");
    return {1, tensor.bytes, 0, tensor.bytes};
  }
  if (std::any_of(axis + 1, shape.end(), repeats)) throw refuse("only one axis may be");

  const auto times = [](std::uint64_t n, const Extent& extent) { return n * extent.size(); };
  const auto item =
      std::accumulate(axis + 1, shape.end(), std::uint64_t(size_of(part.dtype)), times);
  const auto place = [&](std::int64_t at) {
    return at / slicing.step * (axis->period / Tensors::period_in_steps);
  };
  const std::int64_t items = part.parts.front().at(axis - shape.begin()).size();
  if (tensor.after && span.end < slicing.total && items != place(span.end) - place(span.begin))
    throw refuse("only an input may be longer than its slice");
  return {std::accumulate(shape.begin(), axis, std::uint64_t{1}, times), axis->size() * item,
          place(span.begin) * item, items * item};
}

/// What the reference left in one tensor for one span.
struct Piece {
  Cut cut;
  Bytes bytes{};
  Expectation expected{};
};

/// A gap is a block like any other, in which no byte is specified.
Image join(const PreparedTensor& tensor, const std::vector<Piece>& pieces) {
  constexpr std::uint64_t most_runs = 1 << 14, gap_period = 256;
  Image image{tensor.bytes, size_of(tensor.spec.dtype)};
  const bool is_bounded =
      std::ranges::any_of(pieces, [](const Piece& p) { return !p.expected.bounds[0].empty(); });
  std::uint64_t done = 0;
  const auto add_block = [&](std::uint64_t bytes, std::uint64_t period) {
    image.blocks.push_back(
        {done, bytes, image.folded.size(), 1, {{period, bytes / period, bytes % period}}});
    done += bytes;
    image.folded.resize(image.folded.size() + period + bytes % period);
    image.specified.resize(image.folded.size());
    for (Bytes& bound : image.bounds) bound.resize(is_bounded ? image.folded.size() : 0);
  };
  const auto skip_to = [&](std::uint64_t offset) {
    if (offset > done) add_block(offset - done, std::min(offset - done, gap_period));
  };
  if (pieces.front().cut.count * pieces.size() > most_runs)
    throw TooLarge(Limit::reference,
                   fmt::format("its slices of {} lie in too many places", tensor.spec.name));
  for (std::uint64_t run = 0; run < pieces.front().cut.count; ++run) {
    for (const auto& [cut, bytes, expected] : pieces) {
      if (cut.bytes == 0) continue;
      skip_to(run * cut.stride + cut.offset);
      add_block(cut.bytes, cut.bytes);
      const std::uint64_t from = run * cut.bytes, to = image.blocks.back().source;
      for (std::uint64_t i = 0; i < cut.bytes; ++i) {
        image.folded[to + i] = bytes[from + i];
        image.specified[to + i] = expected.specified.empty() ? 1 : expected.specified[from + i];
        for (int side = 0; is_bounded && side < 2; ++side)
          image.bounds[side][to + i] = expected.bounds[side][from + i];
      }
      image.sliced_bytes += cut.bytes;
    }
  }
  skip_to(tensor.bytes);
  return image;
}

}  // namespace

void expect_slices(PreparedCall& call, const RunReference& run_reference) {
  const Tensors& full = call.plan.full;
  const Tensors::Slicing& slicing = full.slicing;
  std::vector<std::vector<Piece>> pieces(call.tensors.size());
  for (const Span& span : choose_spans(call.plan)) {
    Params params = static_cast<const Params&>(full);
    params.values[slicing.parameter].front() = span.end - span.begin;
    Tensors part = declare(params, full.seed);
    part.slicing = slicing;
    part.slicing.start = span.begin;
    if (!std::ranges::equal(part.specs, full.specs, {}, &detail::TensorSpec::name,
                            &detail::TensorSpec::name)) {
      throw input_error("operator {}: a slice has other tensors than the whole", full.op->name);
    }

    std::vector<Bytes> memory;
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      const PreparedTensor& tensor = call.tensors[i];
      const auto elements = static_cast<std::size_t>(elements_of(part.specs[i]));
      Bytes& bytes = memory.emplace_back(elements * size_of(tensor.spec.dtype), poisons[0]);
      if (!tensor.before && !tensor.after) continue;
      const Cut& cut = pieces[i].emplace_back(cut_of(tensor, part.specs[i], span, slicing)).cut;
      if (cut.count * cut.bytes != bytes.size() || cut.offset + cut.bytes > cut.stride)
        throw input_error("\"{}\" cannot be sliced: its shape does not follow", tensor.spec.name);
      for (std::uint64_t run = 0; tensor.before && run < cut.count; ++run)
        tensor.before->read(run * cut.stride + cut.offset, cut.bytes,
                            bytes.data() + run * cut.bytes);
    }
    std::vector<Expectation> expected = run_reference(part, memory);
    for (std::size_t i = 0; i < call.tensors.size(); ++i) {
      if (!call.tensors[i].after) continue;
      pieces[i].back().bytes = std::move(memory[i]);
      call.tensors[i].ill_posed += expected[i].ill_posed;
      call.tensors[i].bounded += expected[i].bounds[0].size() / size_of(part.specs[i].dtype);
      pieces[i].back().expected = std::move(expected[i]);
    }
  }
  for (std::size_t i = 0; i < call.tensors.size(); ++i) {
    if (call.tensors[i].after) call.tensors[i].after = join(call.tensors[i], pieces[i]);
  }
}

}  // namespace wavefuzz
