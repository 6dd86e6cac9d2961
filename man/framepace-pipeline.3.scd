framepace-pipeline(3)

# NAME

framepace-pipeline - a simulator's frame loop, with stages on threads or in
processes

# SYNOPSIS

```
#include <framepace-pipeline.h>

cc app.c $(pkg-config --cflags --libs framepace-pipeline)
```

# DESCRIPTION

A _pipeline_ runs the application's callbacks once a frame, on the display's
clock. It has one or more _pipes_, each a plane of *libframepace*, and a pipe has
_channels_, each a view with callbacks of its own. There is no scene graph. The
header is the contract for each call; this page shows how they fit together.

```
APP -+-> CULL -> LPOINT -> DRAW -> present    for each pipe
     +-> ISECT
     +-> DBASE
```

The stages have Performer's names: APP updates the simulation, CULL selects what
is visible, LPOINT prepares light points, and DRAW renders. ISECT (intersection
tests) and DBASE (database paging) are background stages. APP to DRAW form the
_chain_, which processes every frame in order. The _app traversal_ is one run of
the APP callbacks.

The _layout_, a string such as *cull=process,draw=process,dbase=thread*, says
where each stage runs: *inline* (with the stage before it; the default), on a
*thread*, or in a forked *process*. A separate ISECT or DBASE skips the frames
that begin while it is busy. A separate APP runs the app traversal while the
application waits.

A frame's token travels with it, so the daemon paces the whole chain, and each
stage's start and end are spans in *fpx_get_frame_statistics*(), named as by
*fpx_stage_name*().

# SETTING UP

*fpx_pipeline_create*(), *fpx_pipeline_destroy*()
	Create a pipeline with a layout, and destroy it. Destroy it before its
	planes.

*fpx_pipeline_set_stage*()
	Give a stage its _init_, _run_ and _cleanup_ callbacks and its timeout.
	Init is called where the stage runs, so create GPU contexts there.

*fpx_pipeline_add_pipe*(), *fpx_pipe_add_channel*()
	Add a plane, and a view on it. The first pipe paces the pipeline. The
	others target the same time, and none presents until all have drawn.
	*fpx_channel_set_active*() turns a view off and on between frames.

*fpx_pipeline_start*()
	Fork the processes, start the threads and wait for every init. Nothing
	can be added afterwards. Start a pipeline that forks before any thread or
	GPU context of your own.

# RUNNING FRAMES

*fpx_pipeline_sync*()
	Wait until the chain can accept a frame and for ORIGIN, set the time
	stamp, and run the app traversal, unless *fpx_pipeline_app_frame*() has.

*fpx_pipeline_frame*()
	Sync if necessary, and submit the frame to the chain.

*fpx_pipeline_finish*()
	Wait until every frame has been presented.

*fpx_pipeline_set_frame_rate*(), *fpx_pipeline_get_frame_rate*(),
*fpx_pipeline_set_phase*() and *fpx_pipeline_get_phase*() may be called between
any two frames. The default phase is *FPX_PHASE_FREE_RUN*; *FPX_PHASE_PACED* has
the least latency. *fpx_pipeline_get_frame_count*() counts frame calls.
*fpx_pipeline_get_time_stamp*() gives the time at which the frame will be seen,
unless *fpx_pipeline_set_time_stamp*() has given another, and
*fpx_pipeline_get_time_flux*() has it as a flux.

# SEVERAL OUTPUTS

Create each pipe's plane with the same _group_. All then show a frame on the same
refresh of the shared epoch, and repeat the frame before while any pipe's DRAW or
fence is late. The outputs must have the same refresh rate. *FPX_SPIN_DRAW* does
nothing on these pipes.

Without a group, pipes target the same time and none presents until all have
drawn, but a late frame can make one output's refresh and miss another's.

# SHARING DATA

Ordinary memory is not shared with a forked stage, and needs locking with a
threaded one. These three mechanisms behave the same in every layout.

Passed data
	Small, and flows only downstream. Write *fpx_channel_data*() and call
	*fpx_channel_pass_data*(); for ISECT and DBASE,
	*fpx_pipeline_stage_data*() and *fpx_pipeline_pass_stage_data*(). It is
	copied at the next frame call, and only then. DRAW gets it with the edits
	of CULL and LPOINT, which may also pass it themselves.

Flux
	A multi-buffered value whose writes are stamped with a frame. It can have
	any size, and any thread can use it. A reader gets the newest
	complete write that is not later than its own frame. See
	*fpx_flux_create*(), *fpx_flux_write*() and *fpx_flux_read*(), or
	avoid the copy with *fpx_flux_begin_write*() and *fpx_flux_end_write*(),
	and *fpx_flux_begin_read*() and *fpx_flux_end_read*().

	A sync group (*fpx_sync_group_create*()) defers the writes to its
	fluxes, so that they appear on one frame after *fpx_sync_group_ready*().
	*fpx_sync_group_enable*() turns deferral off and on.

	A flux's dependants (*fpx_flux_add_dependant*()) run at each write in
	push mode (*fpx_flux_set_push*()), and otherwise at
	*fpx_flux_run_dependants*().

Cycle buffer
	State that the application edits in place, with a copy for each frame
	in flight. Create one with *fpx_cycle_buffer_create*(), write
	*fpx_cycle_buffer_data*() and call *fpx_cycle_buffer_changed*().
	*fpx_pipeline_get_cycle_index*() says which copy the caller gets.

# LOAD AND STRESS

A channel's load is its draw time, times the frame rate, divided by its share of
the frame. The filter of *fpx_channel_set_stress_filter*() turns load into the
_stress_, a divisor for the level of detail, and the _resolution_scale_ that
callbacks receive and must apply. *fpx_channel_get_load*() reads all three, and
*fpx_channel_set_stress*() sets the stress from which the filter continues.

# ERRORS

Calls return a negative errno, and *fpx_pipeline_last_error*() returns a message with
the cause. These stop the pipeline, and every later frame call repeats them:

*EOWNERDEAD*
	A stage's process died. The message names the stage and the signal.

*ETIME*
	A separate stage made no progress for its timeout. A process is killed. A
	thread cannot be, so it is detached and runs no more callbacks.

A callback's own error
	The message names the stage, channel and pipe.

A pipeline continues through a restart of the daemon; the frames meanwhile are
not shown. An error from *libframepace*, such as *EPIPE*, drops that frame and
is returned once; the pipeline can continue.

Stage processes die with the application, however it ends, and the shared memory
has no name, so nothing is left to clean up. A crash on a thread or inline
terminates the application.

# LIMITS

A pipeline has at most 16 pipes, and a block of data at most 256 MiB. Only the
first pipe's fence is seen by the pacer.

# SEE ALSO

*framepace-performer*(7), *framepace-run*(1)
