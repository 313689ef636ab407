// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: run_network plain|profiled INFERENCES
 * Runs a small convolution and a pooling on Arm NN's CpuRef backend, and checks each result.
 * A profiled inference has a span and adds to a counter; a plain one never calls libktally.
 */
#include <cstdlib>
#include <cstring>
#include <vector>

#include <armnn/ArmNN.hpp>

#include "checked.h"

namespace
{

constexpr unsigned int SIDE = 8, KERNEL = 3, CONVOLVED = SIDE - KERNEL + 1;

armnn::TensorInfo square(unsigned int side)
{
	return armnn::TensorInfo({ 1, 1, side, side }, armnn::DataType::Float32);
}

armnn::IConnectableLayer *feed(armnn::IConnectableLayer *from, unsigned int side,
			       armnn::IConnectableLayer *to)
{
	from->GetOutputSlot(0).SetTensorInfo(square(side));
	from->GetOutputSlot(0).Connect(to->GetInputSlot(0));
	return to;
}

armnn::NetworkId load(armnn::IRuntime &runtime)
{
	const std::vector<float> ones(KERNEL * KERNEL, 1);
	const armnn::ConstTensor weights(square(KERNEL), ones);
	const auto network = armnn::INetwork::Create();
	armnn::Convolution2dDescriptor convolution;
	armnn::Pooling2dDescriptor pooling;
	armnn::NetworkId id;

	convolution.m_StrideX = convolution.m_StrideY = pooling.m_StrideX = pooling.m_StrideY = 1;
	pooling.m_PoolWidth = pooling.m_PoolHeight = CONVOLVED;

	auto *layer = feed(network->AddInputLayer(0), SIDE,
			   network->AddConvolution2dLayer(convolution, weights, armnn::EmptyOptional()));

	layer = feed(layer, CONVOLVED, network->AddPooling2dLayer(pooling));
	feed(layer, 1, network->AddOutputLayer(0));
	if (runtime.LoadNetwork(id, armnn::Optimize(*network, { armnn::Compute::CpuRef },
						    runtime.GetDeviceSpec())) != armnn::Status::Success)
		errx(1, "cannot load the network");
	return id;
}

void infer(armnn::IRuntime &runtime, armnn::NetworkId id, float level)
{
	const std::vector<float> image(SIDE * SIDE, level);
	float result = -1;

	runtime.EnqueueWorkload(id, { { 0, armnn::ConstTensor(square(SIDE), image) } },
				{ { 0, armnn::Tensor(square(1), &result) } });
	if (result != level * KERNEL * KERNEL)
		errx(1, "the network gave a wrong result");
}

} // namespace

int main(int argc, char **argv)
try {
	if (argc != 3)
		errx(2, "usage: run_network plain|profiled INFERENCES");

	const auto runtime = armnn::IRuntime::Create(armnn::IRuntime::CreationOptions());
	const armnn::NetworkId id = load(*runtime);
	const long inferences = std::strtol(argv[2], nullptr, 10);

	if (!std::strcmp(argv[1], "plain")) {
		for (long n = 0; n < inferences; n++)
			infer(*runtime, id, n % 256);
		return 0;
	}

	ktally_counter *const runs = bench_counter("Inferences", 1);

	for (long n = 0; n < inferences; n++) {
		KTALLY_SPAN("CpuRef", "inference");

		infer(*runtime, id, n % 256);
		ktally_inc(runs);
	}
	return 0;
} catch (const std::exception &error) {
	errx(1, "%s", error.what());
}
