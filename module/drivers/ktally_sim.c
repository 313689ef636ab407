// SPDX-License-Identifier: GPL-2.0
/*
 * A simulated accelerator, and an example of a driver that uses ktally. Jobs wait
 * in one queue for a free core, where each loads its input and then computes. A
 * timer for each core stands in for the hardware and its interrupt.
 */
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/ktally.h>
#include <linux/ktally_sim.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

/* The cycle register counts at 1 GHz, so it wraps after 4.3 s of work. */
#define CYCLE_BITS	32
#define CYCLE_WRAP_NS	BIT_ULL(CYCLE_BITS)

/* Local ids. A per-core counter takes one for each core. */
enum {
	SIM_BUSY = 0,
	SIM_CYCLES = SIM_BUSY + KTALLY_SIM_MAX_CORES,
	SIM_NR_POLLED = SIM_CYCLES + KTALLY_SIM_MAX_CORES,
	SIM_JOBS_DONE = SIM_NR_POLLED,
	SIM_QUEUE_DEPTH,
};

static unsigned int cores = 4;
module_param(cores, uint, 0444);
MODULE_PARM_DESC(cores, "Cores of the simulated accelerator, from 1 to 64 (default: 4)");

/* An open descriptor. */
struct sim_client {
	struct sim *sim;
	unsigned int unfinished;
};

/* Lives from its submission until it ends or is dropped. */
struct sim_job {
	struct list_head link;
	struct sim_client *client;	/* NULL once that has closed */
	u64 run_ns;
	u64 core_mask;
	struct ktally_job tally;
};

struct sim_core {
	struct sim *sim;
	u32 index;
	struct hrtimer interrupt;
	struct sim_job *job;		/* NULL while idle */
	bool loading;
	struct ktally_job phase;
	u64 begun_ns;
	u64 past_busy_ns;		/* these two leave out the running job */
	u64 past_cycles;
};

/* Lives until the driver has unbound and the last descriptor has closed. */
struct sim {
	struct kref references;
	struct miscdevice node;
	struct ktally_backend *backend;	/* may be an error, which ktally's calls ignore */
	wait_queue_head_t job_ended;

	spinlock_t lock;		/* for what follows, and for every client and job */
	bool stopped;
	struct list_head queue;
	unsigned int queued;
	struct ktally_value readings[SIM_NR_POLLED];
	struct sim_core core[];
};

/* The hardware stops at the job's end, however late its interrupt is handled. */
static u32 read_cycle_register(const struct sim_core *core, u64 now)
{
	return core->past_cycles + (core->job ? min(now - core->begun_ns, core->job->run_ns) : 0);
}

/* Adding a job's time only at its end would show a long job as 0% and then as 1000%. */
static u64 busy_time(const struct sim_core *core, u64 now)
{
	return core->past_busy_ns + (core->job ? now - core->begun_ns : 0);
}

/* Under the lock, since a reading that overtook an older one would look like a wrap. */
static void push_readings(struct sim *sim, struct ktally_backend *backend, const u32 *ids,
			  u32 count, u64 now)
{
	lockdep_assert_held(&sim->lock);

	for (u32 i = 0; i < count; i++) {
		const struct sim_core *core = &sim->core[ids[i] % KTALLY_SIM_MAX_CORES];

		sim->readings[i] = (struct ktally_value){
			.id = ids[i],
			.value = ids[i] < SIM_CYCLES ? busy_time(core, now) :
						       read_cycle_register(core, now),
		};
	}
	ktally_backend_push(backend, now, sim->readings, count);
}

/* A reading just before a job's begin and its end makes its counts exact. */
static void push_core(struct sim_core *core, u64 now)
{
	const u32 ids[] = { SIM_BUSY + core->index, SIM_CYCLES + core->index };

	push_readings(core->sim, core->sim->backend, ids, ARRAY_SIZE(ids), now);
}

/* This can run before sim->backend is set. */
static void sim_report(struct ktally_backend *backend, const u32 *ids, u32 count)
{
	struct sim *sim = ktally_backend_data(backend);

	spin_lock_irq(&sim->lock);
	push_readings(sim, backend, ids, count, ktime_get_ns());
	spin_unlock_irq(&sim->lock);
}

static struct ktally_backend *register_backend(struct device *dev, struct sim *sim)
{
	static const struct ktally_backend_ops ops = { .report = sim_report };
	const struct ktally_backend_counter counters[] = {
		{ .id = SIM_BUSY, .source = KTALLY_POLLED, .info = {
			.category = "sim", .device = "npu0", .name = "Busy", .cores = cores,
			.description = "Time with a job on the core; its rate is the utilisation",
			.units = "s", .multiplier = { 1, NSEC_PER_SEC }, .public = true,
		} },
		{ .id = SIM_CYCLES, .source = KTALLY_POLLED, .bits = CYCLE_BITS, .info = {
			.category = "sim", .device = "npu0", .name = "Cycles", .cores = cores,
			.description = "Clock cycles spent on jobs",
			.units = "cycles", .public = true,
		} },
		{ .id = SIM_JOBS_DONE, .info = {
			.category = "sim", .device = "npu0", .name = "Jobs done",
			.description = "Jobs that ran to their end",
			.units = "jobs", .public = true,
		} },
		{ .id = SIM_QUEUE_DEPTH, .info = {
			.category = "sim", .device = "npu0", .name = "Queue depth",
			.description = "Jobs that wait for a core",
			.units = "jobs", .kind = KTALLY_GAUGE, .interpolation = KTALLY_STEP,
			.public = true,
		} },
	};
	const struct ktally_backend_group device = { KTALLY_GROUP_DEVICE, "npu0", cores };
	const struct ktally_backend_info info = {
		.name = "sim",
		.counters = counters,
		.nr_counters = ARRAY_SIZE(counters),
		.groups = &device,
		.nr_groups = 1,
		.max_period_ns = CYCLE_WRAP_NS / 2,
		.ops = &ops,
		.data = sim,
	};

	return devm_ktally_backend_register(dev, &info);
}

static void change_queue_depth(struct sim *sim, int change)
{
	sim->queued += change;
	ktally_set(ktally_backend_counter(sim->backend, SIM_QUEUE_DEPTH), sim->queued);
}

static void begin_phase(struct sim_core *core, bool loading)
{
	struct sim_job *job = core->job;
	u64 end = core->begun_ns + (loading ? job->run_ns / 4 : job->run_ns);

	core->loading = loading;
	ktally_span_begin(&core->phase, core->sim->backend, core->index,
			  loading ? "load" : "compute", &job->tally);
	hrtimer_start(&core->interrupt, ns_to_ktime(end), HRTIMER_MODE_ABS);
}

static void begin_job(struct sim_core *core, struct sim_job *job)
{
	list_del(&job->link);
	change_queue_depth(core->sim, -1);
	core->job = job;
	core->begun_ns = ktime_get_ns();
	push_core(core, core->begun_ns);
	ktally_job_begin(&job->tally, core->index);
	begin_phase(core, true);
}

/* Gives an idle core the oldest job that it may run. */
static void feed_core(struct sim_core *core)
{
	struct sim_job *job;

	lockdep_assert_held(&core->sim->lock);

	if (core->job)
		return;
	list_for_each_entry(job, &core->sim->queue, link) {
		if (job->core_mask & BIT_ULL(core->index)) {
			begin_job(core, job);
			return;
		}
	}
}

/* Every job leaves through here, whether it ran or not. */
static void retire_job(struct sim *sim, struct sim_job *job)
{
	ktally_job_end(&job->tally);
	if (job->client && !--job->client->unfinished)
		wake_up_all(&sim->job_ended);
	kfree(job);
}

static void end_job(struct sim_core *core)
{
	struct sim_job *job = core->job;
	u64 now;

	ktally_span_end(&core->phase);
	now = ktime_get_ns();
	core->past_cycles = read_cycle_register(core, now);
	core->past_busy_ns = busy_time(core, now);
	core->job = NULL;
	push_core(core, now);
	retire_job(core->sim, job);
}

static enum hrtimer_restart sim_interrupt(struct hrtimer *timer)
{
	struct sim_core *core = container_of(timer, struct sim_core, interrupt);
	struct sim *sim = core->sim;
	unsigned long flags;

	spin_lock_irqsave(&sim->lock, flags);
	if (core->loading) {
		ktally_span_end(&core->phase);
		begin_phase(core, false);
	} else {
		ktally_inc(ktally_backend_counter(sim->backend, SIM_JOBS_DONE));
		end_job(core);
		feed_core(core);
	}
	spin_unlock_irqrestore(&sim->lock, flags);
	return HRTIMER_NORESTART;
}

/* Drops the waiting jobs of @client, or with NULL everyone's. */
static void drop_queued_jobs(struct sim *sim, const struct sim_client *client)
{
	struct sim_job *job, *next;

	lockdep_assert_held(&sim->lock);

	list_for_each_entry_safe(job, next, &sim->queue, link) {
		if (client && job->client != client)
			continue;
		list_del(&job->link);
		change_queue_depth(sim, -1);
		retire_job(sim, job);
	}
}

static int enqueue(struct sim *sim, struct sim_job *job, const struct ktally_sim_job *request)
{
	lockdep_assert_held(&sim->lock);

	if (sim->stopped)
		return -ENODEV;
	if (sim->queued == KTALLY_SIM_MAX_QUEUED)
		return -EAGAIN;

	/* In the caller's task, which thereby becomes the job's owner. */
	ktally_job_submit(&job->tally, sim->backend, request->name, request->id);
	job->client->unfinished++;
	list_add_tail(&job->link, &sim->queue);
	change_queue_depth(sim, 1);
	for (u32 i = 0; i < cores; i++)
		feed_core(&sim->core[i]);
	return 0;
}

static int copy_request(struct ktally_sim_job *request, struct ktally_sim_job __user *user)
{
	u64 all_cores = GENMASK_ULL(cores - 1, 0);
	u32 size;
	int err;

	if (get_user(size, &user->size))
		return -EFAULT;
	if (size > PAGE_SIZE)
		return -E2BIG;
	err = copy_struct_from_user(request, sizeof(*request), user, size);
	if (err)
		return err;
	if (request->flags || !request->run_ns || request->run_ns > KTALLY_SIM_MAX_RUN_NS ||
	    request->core_mask & ~all_cores || !memchr(request->name, 0, sizeof(request->name)))
		return -EINVAL;
	if (!request->core_mask)
		request->core_mask = all_cores;
	return 0;
}

static int submit(struct sim_client *client, struct ktally_sim_job __user *user)
{
	struct sim *sim = client->sim;
	struct ktally_sim_job request;
	struct sim_job *job;
	int err;

	err = copy_request(&request, user);
	if (err)
		return err;
	job = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);
	if (!job)
		return -ENOMEM;
	job->client = client;
	job->run_ns = request.run_ns;
	job->core_mask = request.core_mask;

	spin_lock_irq(&sim->lock);
	err = enqueue(sim, job, &request);
	spin_unlock_irq(&sim->lock);
	if (err)
		kfree(job);
	return err;
}

static int wait_for_jobs(struct sim_client *client)
{
	struct sim *sim = client->sim;
	int err;

	spin_lock_irq(&sim->lock);
	err = wait_event_interruptible_lock_irq(sim->job_ended, !client->unfinished, sim->lock);
	if (sim->stopped)
		err = -ENODEV;
	spin_unlock_irq(&sim->lock);
	return err;
}

static long sim_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case KTALLY_SIM_IOC_SUBMIT:
		return submit(file->private_data, (void __user *)argument);
	case KTALLY_SIM_IOC_WAIT:
		return wait_for_jobs(file->private_data);
	default:
		return -ENOTTY;
	}
}

static void free_sim(struct kref *references)
{
	kfree(container_of(references, struct sim, references));
}

static void put_sim(void *data)
{
	struct sim *sim = data;

	kref_put(&sim->references, free_sim);
}

static int sim_open(struct inode *inode, struct file *file)
{
	struct sim_client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (!client)
		return -ENOMEM;
	client->sim = container_of(file->private_data, struct sim, node);
	kref_get(&client->sim->references);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

/* A running job cannot be taken off its core. It runs on, and ktally remembers its owner. */
static int sim_release(struct inode *inode, struct file *file)
{
	struct sim_client *client = file->private_data;
	struct sim *sim = client->sim;

	spin_lock_irq(&sim->lock);
	drop_queued_jobs(sim, client);
	for (u32 i = 0; i < cores; i++) {
		struct sim_job *job = sim->core[i].job;

		if (job && job->client == client)
			job->client = NULL;
	}
	spin_unlock_irq(&sim->lock);
	kfree(client);
	put_sim(sim);
	return 0;
}

static const struct file_operations sim_fops = {
	.owner = THIS_MODULE,
	.open = sim_open,
	.release = sim_release,
	.unlocked_ioctl = sim_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Ends every job and span. Descriptors that stay open never reach the backend again. */
static void stop_sim(void *data)
{
	struct sim *sim = data;

	misc_deregister(&sim->node);

	spin_lock_irq(&sim->lock);
	sim->stopped = true;
	drop_queued_jobs(sim, NULL);
	spin_unlock_irq(&sim->lock);

	for (u32 i = 0; i < cores; i++) {
		struct sim_core *core = &sim->core[i];

		hrtimer_cancel(&core->interrupt);
		spin_lock_irq(&sim->lock);
		if (core->job)
			end_job(core);
		spin_unlock_irq(&sim->lock);
	}
}

static struct sim *create_sim(struct device *dev)
{
	struct sim *sim = kzalloc(struct_size(sim, core, cores), GFP_KERNEL);

	if (!sim)
		return NULL;
	kref_init(&sim->references);
	init_waitqueue_head(&sim->job_ended);
	spin_lock_init(&sim->lock);
	INIT_LIST_HEAD(&sim->queue);
	sim->node.minor = MISC_DYNAMIC_MINOR;
	sim->node.name = KBUILD_MODNAME;
	sim->node.fops = &sim_fops;
	sim->node.parent = dev;
	for (u32 i = 0; i < cores; i++) {
		struct sim_core *core = &sim->core[i];

		core->sim = sim;
		core->index = i;
		hrtimer_setup(&core->interrupt, sim_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	}
	return sim;
}

/* Unbinding undoes these in reverse: the jobs end, the backend leaves, and then the memory. */
static int sim_probe(struct platform_device *pdev)
{
	struct device *dev = &pdev->dev;
	struct sim *sim = create_sim(dev);
	int err;

	if (!sim)
		return -ENOMEM;
	err = devm_add_action_or_reset(dev, put_sim, sim);
	if (err)
		return err;

	/* The device works without its counters, and ktally logs why it refused them. */
	sim->backend = register_backend(dev, sim);
	change_queue_depth(sim, 0);

	err = misc_register(&sim->node);
	if (err)
		return err;
	return devm_add_action_or_reset(dev, stop_sim, sim);
}

static struct platform_driver sim_driver = {
	.probe = sim_probe,
	.driver.name = KBUILD_MODNAME,
};

/* No firmware describes this device, so the module adds it. */
static struct platform_device *sim_device;

static int __init ktally_sim_init(void)
{
	int err;

	if (!cores || cores > KTALLY_SIM_MAX_CORES) {
		pr_err("cores=%u is not between 1 and %u\n", cores, KTALLY_SIM_MAX_CORES);
		return -EINVAL;
	}
	err = platform_driver_register(&sim_driver);
	if (err)
		return err;
	sim_device = platform_device_register_simple(KBUILD_MODNAME, PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(sim_device))
		platform_driver_unregister(&sim_driver);
	return PTR_ERR_OR_ZERO(sim_device);
}

static void __exit ktally_sim_exit(void)
{
	platform_device_unregister(sim_device);
	platform_driver_unregister(&sim_driver);
}

module_init(ktally_sim_init);
module_exit(ktally_sim_exit);

MODULE_DESCRIPTION("A simulated accelerator that reports to ktally");
MODULE_LICENSE("GPL");
