// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: run_network plain|profiled|report INFERENCES
 * The first two run a small convolution and a pooling on Arm NN's CpuRef backend, and check each
 * result. A profiled inference has a span and adds to a counter; a plain one never calls libktally.
 *
 * "report" runs five activation layers under Arm NN's own profiler, and prints its JSON report.
 * Standard error gets the CPU time of that printing alone, in nanoseconds.
 */
#include <iostream>
#include <vector>

#include <armnn/ArmNN.hpp>

#include "bench.h"

namespace
{

constexpr unsigned int SIDE = 8, KERNEL = 3, CONVOLVED = SIDE - KERNEL + 1;

armnn::TensorInfo square(unsigned int side)
{
	return armnn::TensorInfo({ 1, 1, side, side }, armnn::DataType::Float32);
}

armnn::IConnectableLayer *append(armnn::IConnectableLayer *from, unsigned int side,
				 armnn::IConnectableLayer *to)
{
	from->GetOutputSlot(0).SetTensorInfo(square(side));
	from->GetOutputSlot(0).Connect(to->GetInputSlot(0));
	return to;
}

armnn::NetworkId load(armnn::IRuntime &runtime, const armnn::INetwork &network)
{
	armnn::NetworkId id;

	if (runtime.LoadNetwork(id, armnn::Optimize(network, { armnn::Compute::CpuRef },
						    runtime.GetDeviceSpec())) != armnn::Status::Success)
		errx(1, "cannot load the network");
	return id;
}

armnn::NetworkId load_convolution(armnn::IRuntime &runtime)
{
	const std::vector<float> ones(KERNEL * KERNEL, 1);
	const armnn::ConstTensor weights(square(KERNEL), ones);
	const auto network = armnn::INetwork::Create();
	armnn::Convolution2dDescriptor convolution;
	armnn::Pooling2dDescriptor pooling;

	convolution.m_StrideX = convolution.m_StrideY = pooling.m_StrideX = pooling.m_StrideY = 1;
	pooling.m_PoolWidth = pooling.m_PoolHeight = CONVOLVED;

	auto *layer = append(network->AddInputLayer(0), SIDE,
			     network->AddConvolution2dLayer(convolution, weights, armnn::EmptyOptional()));

	layer = append(layer, CONVOLVED, network->AddPooling2dLayer(pooling));
	append(layer, 1, network->AddOutputLayer(0));
	return load(runtime, *network);
}

void report(armnn::IRuntime &runtime, long inferences)
{
	const auto network = armnn::INetwork::Create();
	std::vector<float> input(SIDE * SIDE), output(SIDE * SIDE);
	auto *layer = network->AddInputLayer(0);

	for (int i = 0; i < 5; i++)
		layer = append(layer, SIDE, network->AddActivationLayer(armnn::ActivationDescriptor()));
	append(layer, SIDE, network->AddOutputLayer(0));

	const armnn::NetworkId id = load(runtime, *network);

	std::ios::sync_with_stdio(false);
	runtime.GetProfiler(id)->EnableProfiling(true);
	while (inferences--)
		runtime.EnqueueWorkload(id, { { 0, armnn::ConstTensor(square(SIDE), input) } },
					{ { 0, armnn::Tensor(square(SIDE), output.data()) } });

	const uint64_t start = ktally_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	runtime.GetProfiler(id)->Print(std::cout);
	std::cout.flush();
	std::cerr << ktally_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start << '\n';
	/* It would otherwise print again as it ends. */
	runtime.GetProfiler(id)->EnableProfiling(false);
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
		errx(2, "usage: run_network plain|profiled|report INFERENCES");

	const auto runtime = armnn::IRuntime::Create(armnn::IRuntime::CreationOptions());
	const long inferences = strtol(argv[2], nullptr, 10);

	if (!strcmp(argv[1], "report")) {
		report(*runtime, inferences);
		return 0;
	}

	const armnn::NetworkId id = load_convolution(*runtime);

	if (!strcmp(argv[1], "plain")) {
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
