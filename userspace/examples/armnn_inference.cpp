// SPDX-License-Identifier: MIT
/*
 * Runs a small network on Arm NN's CpuRef backend and counts its work with
 * libktally: in the built-in counters, and in some of its own.
 */
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include <armnn/ArmNN.hpp>
#include <ktally.h>

namespace
{

constexpr unsigned int INPUTS = 16;
constexpr unsigned int OUTPUTS = 4;
constexpr armnn::LayerBindingId BINDING = 0;

using Input = std::array<float, INPUTS>;
using Output = std::array<float, OUTPUTS>;
using Weights = std::array<float, INPUTS * OUTPUTS>;

ktally_counter *required(ktally_counter *counter)
{
	if (!counter)
		throw std::runtime_error(ktally_error());
	return counter;
}

ktally_counter *built_in(const char *key)
{
	return required(ktally_counter_find(key));
}

ktally_counter *own(const char *name, const char *units, ktally_kind kind)
{
	ktally_counter_info info = {};

	info.category = "demo";
	info.name = name;
	info.units = units;
	info.kind = kind;
	return required(ktally_counter_register(&info));
}

struct Counters {
	ktally_counter *loads = built_in("armnn_runtime.network_loads");
	ktally_counter *unloads = built_in("armnn_runtime.network_unloads");
	ktally_counter *inferences = built_in("armnn_runtime.inferences_run");
	ktally_counter *input_bytes = own("Input size", "B", KTALLY_COUNTER);
	ktally_counter *active_outputs = own("Active outputs", "neurons", KTALLY_COUNTER);
	ktally_counter *backlog = own("Backlog", "inferences", KTALLY_GAUGE);
};

/* Fills an array with a pattern in [-1, 1] that differs from seed to seed. */
template <typename Array> Array pattern(long seed)
{
	Array values;

	for (size_t i = 0; i < values.size(); i++)
		values[i] = static_cast<float>((seed % 17 * 5 + i * 7) % 17) / 8 - 1;
	return values;
}

/* input -> fully connected -> ReLU -> output */
armnn::INetworkPtr build_network(const Weights &weights)
{
	const armnn::TensorInfo input_info({ 1, INPUTS }, armnn::DataType::Float32);
	const armnn::TensorInfo output_info({ 1, OUTPUTS }, armnn::DataType::Float32);
	const armnn::TensorInfo weights_info({ INPUTS, OUTPUTS }, armnn::DataType::Float32);
	armnn::INetworkPtr network = armnn::INetwork::Create();
	armnn::ActivationDescriptor rectifier;

	rectifier.m_Function = armnn::ActivationFunction::ReLu;

	const armnn::ConstTensor weights_tensor(weights_info, weights.data());
	auto *input = network->AddInputLayer(BINDING);
	auto *dense = network->AddFullyConnectedLayer(armnn::FullyConnectedDescriptor(),
						      weights_tensor, armnn::EmptyOptional(), "dense");
	auto *relu = network->AddActivationLayer(rectifier, "relu");
	auto *output = network->AddOutputLayer(BINDING);

	input->GetOutputSlot(0).Connect(dense->GetInputSlot(0));
	dense->GetOutputSlot(0).Connect(relu->GetInputSlot(0));
	relu->GetOutputSlot(0).Connect(output->GetInputSlot(0));
	input->GetOutputSlot(0).SetTensorInfo(input_info);
	dense->GetOutputSlot(0).SetTensorInfo(output_info);
	relu->GetOutputSlot(0).SetTensorInfo(output_info);
	return network;
}

armnn::NetworkId load_network(armnn::IRuntime &runtime, const Weights &weights)
{
	armnn::NetworkId id = 0;
	std::string error;
	auto optimized = armnn::Optimize(*build_network(weights), { armnn::Compute::CpuRef },
					 runtime.GetDeviceSpec());

	if (runtime.LoadNetwork(id, std::move(optimized), error) != armnn::Status::Success)
		throw std::runtime_error("cannot load the network: " + error);
	return id;
}

Output infer(armnn::IRuntime &runtime, armnn::NetworkId id, const Input &input)
{
	Output output = {};
	const armnn::ConstTensor in(runtime.GetInputTensorInfo(id, BINDING), input.data());
	const armnn::Tensor out(runtime.GetOutputTensorInfo(id, BINDING), output.data());

	if (runtime.EnqueueWorkload(id, { { BINDING, in } }, { { BINDING, out } }) !=
	    armnn::Status::Success)
		throw std::runtime_error("an inference failed");
	return output;
}

void check_output(const Weights &weights, const Input &input, const Output &output)
{
	for (unsigned int o = 0; o < OUTPUTS; o++) {
		float sum = 0;

		for (unsigned int i = 0; i < INPUTS; i++)
			sum += input[i] * weights[i * OUTPUTS + o];
		if (!(std::fabs(output[o] - std::fmax(sum, 0.0F)) < 1e-4F))
			throw std::runtime_error("the network gave a wrong output");
	}
}

void run(long inferences)
{
	const Counters counters;
	const auto weights = pattern<Weights>(1);
	const auto runtime = armnn::IRuntime::Create(armnn::IRuntime::CreationOptions());
	const armnn::NetworkId id = load_network(*runtime, weights);

	ktally_inc(counters.loads);
	ktally_set(counters.backlog, inferences);

	for (long n = 0; n < inferences; n++) {
		const auto input = pattern<Input>(n);
		const Output output = infer(*runtime, id, input);

		check_output(weights, input, output);
		ktally_inc(counters.inferences);
		ktally_add(counters.input_bytes, sizeof(input));
		for (float value : output)
			ktally_add(counters.active_outputs, value > 0);
		ktally_sub(counters.backlog, 1);
	}

	if (runtime->UnloadNetwork(id) != armnn::Status::Success)
		throw std::runtime_error("cannot unload the network");
	ktally_inc(counters.unloads);
}

} // namespace

int main(int argc, char **argv)
{
	char *end = nullptr;
	const long inferences = argc == 2 ? std::strtol(argv[1], &end, 10) : 0;

	if (inferences <= 0 || *end) {
		std::fprintf(stderr, "Usage: %s INFERENCES\n", argv[0]);
		return 2;
	}

	try {
		run(inferences);
	} catch (const std::exception &error) {
		std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
		return 1;
	}
	std::printf("Ran %ld inferences on Arm NN (CpuRef), and checked each output.\n", inferences);
	return 0;
}
