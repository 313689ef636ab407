// SPDX-License-Identifier: GPL-2.0
/*
 * A program that knows only Arm NN, with external profiling on.
 * Usage: armnn_app INFERENCES [timeline] [save=FILE] [pause=FILE]
 * With pause, it creates FILE once its network is loaded, and goes on when FILE is gone.
 */
#include <cstdio>
#include <exception>
#include <fstream>
#include <string>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <armnn/ArmNN.hpp>

namespace
{

/* Under emulation, Arm NN's own sending and sampling threads need their turn. */
constexpr useconds_t BETWEEN_INFERENCES_US = 5000;
constexpr int FOR_LAST_SAMPLE_MS = 500;
constexpr int FOR_TIMELINE_MS = 1000;
constexpr int NAP_MS = 20;
constexpr sched_param LOW_PRIORITY = { 1 };

armnn::INetworkPtr build_network(const armnn::TensorInfo &info)
{
	armnn::INetworkPtr network = armnn::INetwork::Create();
	armnn::IConnectableLayer *const layers[] = {
		network->AddInputLayer(0, "in"),
		network->AddActivationLayer(armnn::ActivationDescriptor(), "sigmoid"),
		network->AddFloorLayer("floor"),
		network->AddSoftmaxLayer(armnn::SoftmaxDescriptor(), "softmax"),
		network->AddOutputLayer(0, "out"),
	};

	for (size_t i = 1; i < std::size(layers); i++) {
		layers[i - 1]->GetOutputSlot(0).Connect(layers[i]->GetInputSlot(0));
		layers[i - 1]->GetOutputSlot(0).SetTensorInfo(info);
	}
	return network;
}

/* In short naps, since a paused guest would use up one long sleep with nothing else run. */
void let_others_run(int ms)
{
	for (; ms > 0; ms -= NAP_MS)
		usleep(NAP_MS * 1000);
}

void pause_at(const std::string &path)
{
	std::ofstream(path).close();
	while (!access(path.c_str(), F_OK))
		usleep(BETWEEN_INFERENCES_US);
}

bool run(long inferences, const armnn::IRuntime::CreationOptions &options, const std::string &pause)
{
	const armnn::TensorInfo info({ 1, 4 }, armnn::DataType::Float32);
	const auto runtime = armnn::IRuntime::Create(options);
	float in[4] = { 1, 2, 3, 4 }, out[4];
	armnn::NetworkId id = 0;

	// Below Arm NN's threads, but still real-time: after a stall the kernel holds back that
	// whole class, and an ordinary thread would run on with nobody to empty its buffers.
	sched_setparam(0, &LOW_PRIORITY);

	// Nothing else puts a server's "timeline on" before the first inference.
	if (!options.m_ProfilingOptions.m_TimelineEnabled)
		let_others_run(FOR_TIMELINE_MS);

	auto status = runtime->LoadNetwork(id, armnn::Optimize(*build_network(info),
							       { armnn::Compute::CpuRef },
							       runtime->GetDeviceSpec()));

	if (!pause.empty())
		pause_at(pause);
	while (inferences-- && status == armnn::Status::Success) {
		status = runtime->EnqueueWorkload(id, { { 0, armnn::ConstTensor(info, in) } },
						  { { 0, armnn::Tensor(info, out) } });
		usleep(BETWEEN_INFERENCES_US);
	}
	let_others_run(FOR_LAST_SAMPLE_MS);
	return status == armnn::Status::Success;
}

} // namespace

int main(int argc, char **argv)
try {
	armnn::IRuntime::CreationOptions options;
	std::string pause;

	// Arm NN aborts if its sending thread waits for long, as it can for a page of the library.
	mlockall(MCL_CURRENT);
	options.m_ProfilingOptions.m_EnableProfiling = true;
	for (int i = 2; i < argc; i++) {
		const std::string word = argv[i], value = word.substr(word.find('=') + 1);

		if (word == "timeline")
			options.m_ProfilingOptions.m_TimelineEnabled = true;
		else if (word == "save=" + value)
			options.m_ProfilingOptions.m_OutgoingCaptureFile = value;
		else
			pause = value;
	}
	return argc > 1 && run(std::stol(argv[1]), options, pause) ? 0 : 1;
} catch (const std::exception &error) {
	std::fprintf(stderr, "armnn_app: %s\n", error.what());
	return 1;
}
