framepace-performer(7)

# NAME

framepace-performer - OpenGL Performer's frame calls, and their counterparts

# DESCRIPTION

Performer has one global pipeline; here a *struct fpx_pipeline* is passed to each
call. Calls that take a plane are in *libframepace*: give them the first pipe's.
Times are nanoseconds of *CLOCK_MONOTONIC*, not seconds since *pfInit*.

# RATES, PHASES AND FRAMES

|[ *Performer*
:< *framepace*
|  pfFrameRate
:  fpx_pipeline_set_frame_rate
|  pfGetFrameRate
:  fpx_pipeline_get_frame_rate
|  pfFieldRate
:  fpx_set_field_rate
|  pfGetFieldRate
:  fpx_plane_get_info: fields
|  pfVideoRate
:  fpx_set_video_rate
|  pfGetVideoRate
:  fpx_get_video_rate
|  pfInitVClock
:  fpx_set_video_clock
|  pfGetVClock
:  fpx_get_video_clock
|  pfVClockSync
:  fpx_sync_video_clock
|  pfPhase
:  fpx_pipeline_set_phase
|  pfGetPhase
:  fpx_pipeline_get_phase
|  PFPHASE_LOCK, and so on
:  FPX_PHASE_LOCK, and so on
|  PFPHASE_SPIN_DRAW
:  FPX_SPIN_DRAW
|  pfSync
:  fpx_pipeline_sync
|  pfFrame
:  fpx_pipeline_frame
|  pfAppFrame
:  fpx_pipeline_app_frame
|  pfGetFrameCount
:  fpx_pipeline_get_frame_count
|  pfFrameTimeStamp
:  fpx_pipeline_set_time_stamp
|  pfGetFrameTimeStamp
:  fpx_pipeline_get_time_stamp
|  pfGetFrameTimeFlux
:  fpx_pipeline_get_time_flux
|  pfGetTime
:  clock_gettime

# STAGES

|[ *Performer*
:< *framepace*
|  pfInit
:  fpx_pipeline_create
|  pfMultiprocess
:  fpx_pipeline_options: layout
|  PFMP_APPCULLDRAW
:  ""
|  PFMP_APP_CULLDRAW
:  "cull=process"
|  PFMP_APPCULL_DRAW
:  "draw=process"
|  PFMP_APP_CULL_DRAW
:  "cull=process,draw=process"
|  PFMP_FORK_ISECT
:  "isect=process"; likewise dbase and lpoint
|  pfConfig
:  fpx_pipeline_start
|  pfExit
:  fpx_pipeline_destroy
|  pfStageConfigFunc
:  fpx_pipeline_set_stage: init
|  pfIsectFunc, pfDBaseFunc
:  fpx_pipeline_set_stage: run
|  pfPipe, pfPipeWindow
:  fpx_pipeline_add_pipe, with a plane
|  pfPipeScreen
:  fpx_plane_options: output
|  pfChannel
:  fpx_pipe_add_channel
|  pfChannel::setTravFunc
:  fpx_channel_options: app, cull, lpoint, draw
|  pfCull, pfDraw, pfLPoint
:  none: a missing callback does nothing

# DATA AND LOAD

|[ *Performer*
:< *framepace*
|  pfChannel::allocChanData
:  data_size, and fpx_channel_data
|  pfChannel::passChanData
:  fpx_channel_pass_data
|  pfAllocIsectData
:  data_size, and fpx_pipeline_stage_data
|  pfAllocDBaseData
:  data_size, and fpx_pipeline_stage_data
|  pfPassIsectData
:  fpx_pipeline_pass_stage_data
|  pfPassDBaseData
:  fpx_pipeline_pass_stage_data
|  pfFlux
:  fpx_flux_create
|  pfFlux::getWritableData
:  fpx_flux_begin_write
|  pfFlux::writeComplete
:  fpx_flux_end_write
|  pfFlux::getCurData
:  fpx_flux_begin_read, fpx_flux_end_read
|  pfFlux::setFrame
:  none: each callback has its own frame
|  pfFlux::setSyncGroup
:  fpx_flux_options: group
|  pfFlux::enableSyncGroup
:  fpx_sync_group_enable
|  pfFlux::syncGroupReady
:  fpx_sync_group_ready
|  pfFlux::syncComplete
:  done by fpx_pipeline_frame
|  PFFLUX_PUSH
:  fpx_flux_set_push
|  pfEngine
:  fpx_flux_add_dependant
|  pfCycleBuffer
:  fpx_cycle_buffer_create
|  pfCycleBuffer::getCurData
:  fpx_cycle_buffer_data
|  pfCycleBuffer::changed
:  fpx_cycle_buffer_changed
|  pfCycleBuffer::setCurIndex
:  done by fpx_pipeline_frame
|  pfCycleBuffer::getCurIndex
:  fpx_pipeline_get_cycle_index
|  pfChannel::setStressFilter
:  fpx_channel_set_stress_filter
|  pfChannel::setStress
:  fpx_channel_set_stress
|  pfChannel::getLoad
:  fpx_channel_get_load
|  pfChannel::getStress
:  fpx_channel_get_load

# DIFFERENCES

- There is a fifth phase, *FPX_PHASE_PACED*. Stages hand off as soon as they are
  done and the frame starts as late as is safe, so latency is about the sum of
  the stages, not a frame for each process.
- A frame boundary is the plane's ORIGIN, which the daemon schedules. To have it on
  the vblank, give the plane a period with *fpx_set_frame_interval*(): one
  interval for the application, and one for each hand-off.
- Under FLOAT, DRAW starts as soon as its frame arrives, not at a boundary.
- No stage from CULL to DRAW skips a frame in any phase. When the chain is full,
  sync waits.
- After *FPX_SPIN_DRAW* has repeated a frame, the frames behind it get new tokens
  in DRAW. Once the repeats stop, sync ends that by draining the chain.
- The time stamp is set by sync, and is the time at which the frame will be seen.
- The video rate is measured continuously, and follows mode changes.
- LPOINT runs between CULL and DRAW, and DRAW sees its edits.
- Each stage can be a thread as well as a process.
- There is no shared arena. What processes share is created before the start.

# SEE ALSO

*framepace-pipeline*(3)
