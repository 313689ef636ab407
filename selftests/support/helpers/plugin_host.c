// SPDX-License-Identifier: GPL-2.0
/* The cases of plugin_test.sh: a program that loads and unloads a plug-in that counts. */
#include <dlfcn.h>

#include "process_lifecycle.h"

struct plugin {
	void *handle;
	void (*work)(void);
	pthread_barrier_t step;
};

static void load_plugin(struct plugin *plugin, const char *path)
{
	plugin->handle = dlopen(path, RTLD_NOW);
	if (!plugin->handle)
		errx(1, "%s", dlerror());
	plugin->work = dlsym(plugin->handle, "plugin_work");
}

static void *outlive_plugin(void *context)
{
	struct plugin *plugin = context;

	plugin->work();
	pthread_barrier_wait(&plugin->step);
	pthread_barrier_wait(&plugin->step);
	return NULL;
}

static void use_plugin(const char *path)
{
	struct plugin plugin;
	pthread_t thread;

	load_plugin(&plugin, path);
	pthread_barrier_init(&plugin.step, NULL, 2);
	thread = start_thread(outlive_plugin, &plugin);
	plugin.work();
	pthread_barrier_wait(&plugin.step);
	MUST(!dlclose(plugin.handle) && !dlopen(path, RTLD_NOW | RTLD_NOLOAD));
	pthread_barrier_wait(&plugin.step);
	pthread_join(thread, NULL);
	/* This would run a fork handler that was left behind. */
	count_in_child("hits", 1);
}

FIXTURE(plugin) {
	int fd;
	struct recording capture;
};

FIXTURE_VARIANT(plugin) {
	const char *path;
	bool library_stays;
};

FIXTURE_VARIANT_ADD(plugin, with_the_shared_library) { "./plugin_shared.so", true };
FIXTURE_VARIANT_ADD(plugin, with_the_static_library) { "./plugin_static.so", false };

FIXTURE_SETUP(plugin)
{
	self->fd = open_fresh();
	start_tracing(&self->capture, self->fd);
}

FIXTURE_TEARDOWN(plugin)
{
}

TEST_F(plugin, leaves_nothing_more_behind_for_each_reload)
{
	int held;

	use_plugin(variant->path);
	held = held_by(getpid());
	for (int i = 0; i < 3; i++)
		use_plugin(variant->path);
	EXPECT_EQ(held, held_by(getpid()));
	finish(&self->capture);
	EXPECT_EQ(8, spans_of(&self->capture, getpid()));
	EXPECT_EQ(4, census_of(&self->capture).of_type[KTALLY_EVENT_INSTANT]);
	EXPECT_EQ(8, total_of(self->fd, "test.work"));
	EXPECT_EQ(4, total_of(self->fd, "test.goodbyes"));
	EXPECT_EQ(variant->library_stays, total_of(self->fd, "test.level"));
}

TEST_F(plugin, leaves_no_exit_handler_behind_if_it_never_used_the_library)
{
	pid_t child = must_fork();

	if (!child) {
		struct plugin plugin;

		load_plugin(&plugin, variant->path);
		exit(dlclose(plugin.handle));
	}
	EXPECT_EQ(0, reap(child));
	finish(&self->capture);
}

/* The C library flushes its streams after every destructor has run. */
static ssize_t work_at_the_very_end(void *cookie, const char *data __attribute__((unused)),
				    size_t size)
{
	((struct plugin *)cookie)->work();
	return size;
}

TEST_F(plugin, counts_and_traces_to_the_very_end_of_an_exit)
{
	pid_t child = must_fork();

	if (!child) {
		const cookie_io_functions_t functions = { .write = work_at_the_very_end };
		struct plugin plugin;

		load_plugin(&plugin, variant->path);
		plugin.work();
		fputs("last", fopencookie(&plugin, "w", functions));
		exit(0);
	}
	ASSERT_EQ(0, reap(child));
	finish(&self->capture);
	EXPECT_STREQ("0(plugin:work 0) 0!plugin:goodbye 0(plugin:work 0) ",
		     story_of(&self->capture));
	EXPECT_EQ(2, total_of(self->fd, "test.work"));
}

TEST_HARNESS_MAIN
