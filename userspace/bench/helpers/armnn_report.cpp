// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: armnn_report INFERENCES
 * Runs five activation layers on CpuRef under Arm NN's own profiler, and prints its JSON report.
 * Standard error gets the CPU time of that printing alone, in nanoseconds.
 */
#include <array>
#include <ctime>
#include <iostream>
#include <string>

#include <armnn/ArmNN.hpp>

namespace
{

constexpr unsigned int LAYERS = 5;
constexpr unsigned int SIZE = 64;

armnn::INetworkPtr build_network(const armnn::TensorInfo &shape)
{
	armnn::INetworkPtr network = armnn::INetwork::Create();
	armnn::IConnectableLayer *last = network->AddInputLayer(0);

	for (unsigned int i = 0; i <= LAYERS; i++) {
		auto *next = i < LAYERS ? network->AddActivationLayer(armnn::ActivationDescriptor()) :
					  network->AddOutputLayer(0);

		last->GetOutputSlot(0).SetTensorInfo(shape);
		last->GetOutputSlot(0).Connect(next->GetInputSlot(0));
		last = next;
	}
	return network;
}

void run(long inferences)
{
	const armnn::TensorInfo shape({ 1, SIZE }, armnn::DataType::Float32);
	const auto runtime = armnn::IRuntime::Create(armnn::IRuntime::CreationOptions());
	std::array<float, SIZE> input = {}, output = {};
	armnn::NetworkId id = 0;

	runtime->LoadNetwork(id, armnn::Optimize(*build_network(shape), { armnn::Compute::CpuRef },
						 runtime->GetDeviceSpec()));
	runtime->GetProfiler(id)->EnableProfiling(true);
	while (inferences--)
		runtime->EnqueueWorkload(id, { { 0, armnn::ConstTensor(shape, input.data()) } },
					 { { 0, armnn::Tensor(shape, output.data()) } });

	const std::clock_t start = std::clock();

	runtime->GetProfiler(id)->Print(std::cout);
	std::cout.flush();
	std::cerr << (std::clock() - start) * (1000000000LL / CLOCKS_PER_SEC) << '\n';
	/* It would otherwise print again as it ends. */
	runtime->GetProfiler(id)->EnableProfiling(false);
}

} // namespace

int main(int argc, char **argv)
{
	try {
		std::ios::sync_with_stdio(false);
		run(std::stol(argc == 2 ? argv[1] : ""));
	} catch (const std::exception &error) {
		std::cerr << argv[0] << ": " << error.what() << '\n';
		return 1;
	}
	return 0;
}
