<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
 "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<node>
 <!-- On /org/framepace/Scheduler1, which is also an org.freedesktop.DBus.ObjectManager. -->
 <interface name="org.framepace.Scheduler1">
  <property name="Version" type="s" access="read"/>
  <!-- Names, in creation order. -->
  <property name="Outputs" type="as" access="read"/>
  <property name="Planes" type="as" access="read"/>
  <!--
   The last 256 misses, oldest first: all for root, and their own for other users. Each has the wall
   time of its target in microseconds since 1970, the plane, the token, the cause and the result;
   then, in microseconds from ORIGIN: wake, present, ready, deadline and flip (0 if it never came).
  -->
  <property name="RecentMisses" type="a(xstssxxxxx)" access="read"/>
  <!-- For root and the daemon's user. A bad configuration is refused, and the old one stays. -->
  <method name="Reload"/>
  <!-- The images of exited clients, oldest first, with the keys Name, Output, OwnerUid and WhenStale. -->
  <property name="HeldImages" type="aa{sv}" access="read"/>
  <!-- For the image's owner, root and the daemon's user. -->
  <method name="RemoveHeldImage">
   <arg name="name" type="s" direction="in"/>
  </method>
 </interface>

 <!-- On the same object, for libframepace alone: it changes with the protocol version. -->
 <interface name="org.framepace.Scheduler1.Client">
  <method name="Hello">
   <arg name="protocol" type="u" direction="in"/>
  </method>
  <method name="CreatePlane">
   <arg name="protocol" type="u" direction="in"/>
   <arg name="name" type="s" direction="in"/>
   <arg name="output" type="s" direction="in"/>
   <arg name="flags" type="u" direction="in"/>
   <arg name="rectangle" type="(iiuu)" direction="in"/>
   <arg name="z" type="i" direction="in"/>
   <arg name="follow" type="s" direction="in"/>
   <arg name="take_over" type="s" direction="in"/>
   <arg name="when_stale" type="u" direction="in"/>
   <arg name="exit_delay_ms" type="u" direction="in"/>
   <arg name="stall_timeout_ms" type="u" direction="in"/>
   <arg name="order" type="t" direction="in"/>
   <arg name="group" type="s" direction="in"/>
   <arg name="group_deadline_ms" type="u" direction="in"/>
   <arg name="plane" type="t" direction="out"/>
   <arg name="socket" type="h" direction="out"/>
   <arg name="doorbell" type="h" direction="out"/>
   <arg name="output_page" type="h" direction="out"/>
   <arg name="status_page" type="h" direction="out"/>
   <arg name="request_page" type="h" direction="out"/>
  </method>
  <method name="DestroyPlane">
   <arg name="plane" type="t" direction="in"/>
  </method>
  <method name="RestoreOverride">
   <arg name="plane" type="t" direction="in"/>
   <arg name="override" type="(uuuuuu)" direction="in"/>
  </method>
  <method name="GetFormats">
   <arg name="plane" type="t" direction="in"/>
   <arg name="formats" type="a(uut)" direction="out"/>
  </method>
  <method name="CreateBuffer">
   <arg name="plane" type="t" direction="in"/>
   <arg name="slots" type="t" direction="in"/>
   <arg name="width" type="u" direction="in"/>
   <arg name="height" type="u" direction="in"/>
   <arg name="format" type="u" direction="in"/>
   <arg name="slot" type="u" direction="out"/>
   <arg name="bytes" type="t" direction="out"/>
   <arg name="views" type="a(huu)" direction="out"/>
  </method>
  <method name="AttachBuffer">
   <arg name="plane" type="t" direction="in"/>
   <arg name="slot" type="u" direction="in"/>
  </method>
  <method name="ImportBuffer">
   <arg name="plane" type="t" direction="in"/>
   <arg name="slots" type="t" direction="in"/>
   <arg name="width" type="u" direction="in"/>
   <arg name="height" type="u" direction="in"/>
   <arg name="format" type="u" direction="in"/>
   <arg name="modifier" type="t" direction="in"/>
   <arg name="views" type="a(huu)" direction="in"/>
   <arg name="slot" type="u" direction="out"/>
  </method>
  <method name="DestroyBuffer">
   <arg name="plane" type="t" direction="in"/>
   <arg name="slot" type="u" direction="in"/>
  </method>
 </interface>

 <!-- On /org/framepace/Scheduler1/output/NAME. -->
 <interface name="org.framepace.Scheduler1.Output">
  <property name="Name" type="s" access="read"/>
  <!-- "on", or why nothing is shown. -->
  <property name="State" type="s" access="read"/>
  <!-- False while frames cannot reach the connector, unless it was powered off on purpose. -->
  <property name="Healthy" type="b" access="read"/>
  <!-- Since the last flip on an enabled connector; -1 if there has been none. -->
  <property name="LastFlipAgeUSec" type="x" access="read"/>
  <!-- For root and the daemon's user. -->
  <property name="Powered" type="b" access="readwrite"/>
  <property name="Driver" type="s" access="read"/>
  <!-- The logical size, after rotation. -->
  <property name="Width" type="u" access="read"/>
  <property name="Height" type="u" access="read"/>
  <property name="RotationDegrees" type="u" access="read"/>
  <!-- Of its top left corner among the outputs, as configured. -->
  <property name="Position" type="(ii)" access="read"/>
  <!-- From the first output's nearest vblank to this one's next. -->
  <property name="PhaseUSec" type="x" access="read"/>
  <property name="CoupledOutputs" type="as" access="read"/>
  <!-- A libinput calibration matrix, from CRTC to logical coordinates. -->
  <property name="TouchMatrix" type="ad" access="read"/>
  <!-- The mode's rate, as numerator and denominator. -->
  <property name="NominalHertz" type="(tt)" access="read"/>
  <property name="MeasuredHertz" type="d" access="read"/>
  <property name="MeasuredPeriodNSec" type="x" access="read"/>
  <property name="Refresh" type="t" access="read"/>
  <!-- "hardware", "software" (a driver without vblank), "virtual" or "stand-in" (headless). -->
  <property name="ClockSource" type="s" access="read"/>
  <!-- The shared epoch. The state is "locked" while NTP or PTP keeps CLOCK_TAI, else "free". -->
  <property name="EpochState" type="s" access="read"/>
  <property name="EpochFrame" type="x" access="read"/>
  <property name="EpochPhaseUSec" type="x" access="read"/>
  <property name="EpochClockErrorUSec" type="x" access="read"/>
  <property name="EpochSlips" type="t" access="read"/>
  <property name="EpochSteps" type="t" access="read"/>
  <property name="LatchMarginUSec" type="x" access="read"/>
  <property name="Realtime" type="b" access="read"/>
  <property name="HardwarePlanes" type="u" access="read"/>
  <property name="CanTear" type="b" access="read"/>
  <property name="Exact" type="b" access="read"/>
  <!-- In exact mode, what may still alter pixels. -->
  <property name="Uncontrolled" type="as" access="read"/>
  <property name="Commits" type="t" access="read"/>
  <property name="MissedCommits" type="t" access="read"/>
  <property name="Wakeups" type="t" access="read"/>
  <property name="RejectedTimestamps" type="t" access="read"/>
  <property name="ComposedPixels" type="t" access="read"/>
  <property name="CompositionUSec" type="x" access="read"/>
  <!-- For root and the daemon's user. As the key "mode"; it lasts until a reload. -->
  <method name="SetMode">
   <arg name="mode" type="s" direction="in"/>
  </method>
  <!-- For root and the daemon's user: a read-only memfd with the layout of protocol/wire/trace_ring.h. -->
  <method name="OpenJournal">
   <arg name="protocol" type="u" direction="in"/>
   <arg name="journal" type="h" direction="out"/>
  </method>
  <!-- For root and the daemon's user. The pixels are XRGB8888, in logical orientation, in a memfd. -->
  <method name="Screenshot">
   <arg name="pixels" type="h" direction="out"/>
   <arg name="width" type="u" direction="out"/>
   <arg name="height" type="u" direction="out"/>
   <arg name="stride" type="u" direction="out"/>
   <arg name="refresh" type="t" direction="out"/>
  </method>
 </interface>

 <!-- On /org/framepace/Scheduler1/plane/NAME. -->
 <interface name="org.framepace.Scheduler1.Plane">
  <property name="Name" type="s" access="read"/>
  <property name="Output" type="s" access="read"/>
  <property name="OwnerUid" type="u" access="read"/>
  <property name="OwnerPid" type="u" access="read"/>
  <property name="ClockOnly" type="b" access="read"/>
  <property name="Rectangle" type="(iiuu)" access="read"/>
  <!-- Root and the owner may write. The schedule then overrides the client's until reset. -->
  <property name="Phase" type="s" access="readwrite"/>
  <property name="Automatic" type="b" access="read"/>
  <property name="Caution" type="u" access="readwrite"/>
  <property name="IntervalUSec" type="x" access="readwrite"/>
  <property name="Period" type="u" access="readwrite"/>
  <property name="OriginOffsetUSec" type="x" access="readwrite"/>
  <property name="RateFallback" type="b" access="read"/>
  <property name="Buffers" type="u" access="read"/>
  <property name="BuffersNeeded" type="u" access="read"/>
  <!-- "direct", "hidden", or why the plane is composited. -->
  <property name="Placement" type="s" access="read"/>
  <!-- Means over the last second, and 0 if it had no frame. -->
  <property name="FramesPerSecond" type="d" access="read"/>
  <property name="TotalLatencyUSec" type="x" access="read"/>
  <property name="InputToFlipUSec" type="x" access="read"/>
  <property name="WorkUSec" type="x" access="read"/>
  <property name="PresentToFlipUSec" type="x" access="read"/>
  <property name="WaitTimeUSec" type="x" access="read"/>
  <property name="MarginUSec" type="x" access="read"/>
  <!-- Totals since the plane was created. -->
  <property name="Frames" type="t" access="read"/>
  <property name="FramesByResult" type="a{st}" access="read"/>
  <property name="Misses" type="t" access="read"/>
  <property name="MissesByCause" type="a{st}" access="read"/>
  <property name="ShortChainStalls" type="t" access="read"/>
  <!-- Histograms since creation: each bucket's upper bound in microseconds (-1: none) and count. -->
  <property name="LatencyBuckets" type="a(xt)" access="read"/>
  <property name="LatencySumUSec" type="x" access="read"/>
  <!-- The same, of the time from one flip to the next. -->
  <property name="FrameTimeBuckets" type="a(xt)" access="read"/>
  <property name="FrameTimeSumUSec" type="x" access="read"/>
  <!-- Its swap group, the last plane that blocked it, and for how many refreshes this one has. -->
  <property name="Group" type="s" access="read"/>
  <property name="GroupHeldBy" type="s" access="read"/>
  <property name="GroupHolds" type="t" access="read"/>
  <property name="SplitFrames" type="t" access="read"/>
  <!-- Its keep-alive is overdue. -->
  <property name="Stalled" type="b" access="read"/>
  <method name="ResetSchedule"/>
  <!-- The counts of ORIGINs that were delivered and that were skipped. -->
  <property name="Ticks" type="t" access="read"/>
  <property name="Overruns" type="t" access="read"/>
 </interface>
</node>
