framepace-lock(1)

# NAME

framepace-lock - extend a swap group to other machines

# SYNOPSIS

*framepace-lock* *--group* _NAME_ *--interface* _NAME_ *--peer* _HOST_,... [_OPTIONS_]

# DESCRIPTION

Run one on each machine, or _node_. The planes of the strict swap group _NAME_
on all of them then show each frame together: if one is late, all repeat the
frame before. The nodes' displays must have the same refresh rate, and their
*CLOCK_TAI* must agree to well within a millisecond.

On every refresh each output votes on which frames its members have.
*framepace-lock* carries the votes over Cyclone DDS. A vote that has not come in
time counts as ready, so a lost packet or a dead node can split a frame but
never stop the group. Every split is reported.

It needs no privileges beyond the group *framepace*. If it is allowed to, it
carries votes at real-time priority 10. Give the members *FPX_PLANE_GROUP_OPEN*: a
group that another user created admits it only then, and after a restart of the
daemon, whoever is back first creates the group. A group that it creates is open to
every user who may create planes.

# OPTIONS

*--group* _NAME_
	The swap group.

*--interface* _NAME_
	The network interface, which must have an IPv4 address. No other is sent
	or listened on. *CYCLONEDDS_URI* is ignored.

*--peer* _HOST_[:_PORT_]
	Another node, or several with commas; may repeat, up to 128 in all. The
	list may include this node, so all can have the same. Packets from other
	addresses are discarded. The port defaults to this node's.

*--multicast*
	Find nodes and send votes by multicast, to 239.255.0.1 with a TTL of 1.
	Without *--peer*, any address on the interface is then listened to.

*--port* _N_
	Receive on UDP ports _N_ and _N_+1, and multicast on the two after them.
	The default is 7390. Each group on a machine needs ports of its own.

*--security* _DIRECTORY_
	Use DDS Security; see SECURITY.

*--node* _NAME_
	Up to 64 letters, digits, dots, hyphens and underscores. The default is
	the host's name. A member's statistics name the plane that held it as
	_NODE_/_PLANE_, cut to 31 bytes.

*--output* _NAME_
	An output that has members; may repeat. The default is every output that
	the daemon has at the start. A group may have 256 outputs in all.

*--timeout* _TIME_
	Drop a node that has been silent for this long: 100ms to 1s, by default
	250ms. Give every node the same.

*--deadline* _TIME_
	How long the group waits for a member, if this program creates it. The
	default is 200ms. Give every node the same.

*--max-transit* _TIME_
	Votes are cast earlier by the longest delay that any node has measured
	lately, which adds as much to latency. This limits it: 0ms to 20ms, by
	default 3ms.

*--copies* _N_
	How many times a vote that holds the group is sent: 1 to 8, by default 3.
	Others are sent once.

*--json*
	Also write each event to standard output; see EVENTS.

*--help*, *--version*
	Print that and exit.

# MEMBERSHIP

A node listens for 1.2 s, or for up to 4 s if some node does not hear it. It
then announces a frame 250 ms ahead, from which its votes count on every node.
On SIGTERM or SIGINT it announces its last frame in the same way.

A node whose name is in use exits, and the one that had the name goes on. A node
that falls silent holds nobody from its first missing vote, and is dropped after
*--timeout*. When it is heard again, the nodes agree on a frame 250 ms ahead, from
which its votes count for them and theirs for it. After over 5 s of silence, or
if the two sides have never met, that frame is 1.45 s ahead, so that DDS has time
to connect them all. A node that was restarted joins afresh. The other nodes need
no restart.

# EVENTS

Each goes to standard error as a message, and with *--json* to standard output
as one line of JSON. All have *event*, and the *node* and *output* that they are
about. Frames are numbers of the shared epoch.

*joined*, *left*, *dropped*, *returned*
	With the *frame*.

*refused*
	The *reason* is *duplicate-name*, *other-group* or *other-rate*.

*clocks-disagree*, *clocks-agree*
	Its clock is *ahead_us* of this node's. While that is more than half a refresh,
	its votes are ignored.

*jumped*
	This node's frame number went from *first* to *frame*, after a step of the
	clock, a change of mode or a long stop. The frames between were not
	examined, and it joins afresh.

*split*
	The displays differed from the frame *first* to *last*, because of this
	output, for a *cause* below. If *certain* is false, they may have: what the
	output showed is not known. A frame with several culprits has several
	events. A long split is reported in parts, ever less often.

*status*, *summary*
	Each second in JSON only, and at exit: the last *frame* examined, the
	outputs that are *members*, *transit_us*, and the totals *votes*,
	*lost_votes*, *late_votes*, *split_frames* and *uncertain_frames*.

# CAUSES OF A SPLIT

*lost-vote*, *late-vote*
	The output went ahead without a vote that held the group. Look for packet
	loss, or for *transit_us* at its limit.

*partition*
	Nothing was heard from it, or the frame of its return had not come. This goes
	on while it is silent, since its display may still be on.

*missed-commit*
	It agreed to the frame, but its daemon or driver missed the refresh.

*clock-slip*
	Its display repeated or skipped a frame to follow the shared epoch.

*clocks-disagree*
	See the event of that name.

*stall*
	Its daemon or its *framepace-lock* did not run in time.

*absent*
	It has no member, or none had a frame by the deadline.

*unknown*
	It showed an older frame than the rest, and the votes do not say why, as when
	they were apart before one of them joined.

# SECURITY

Without *--security*, whoever can send from a peer's address can join and hold
the group. With it, only holders of a certificate from your authority can, and
their messages are encrypted. All of them are trusted alike.

The directory must have _cert.pem_, _key.pem_, _identity_ca.cert.pem_,
_permissions_ca.cert.pem_, _governance.p7s_ and _permissions.p7s_, for domain 0
and the topic *framepace_votes*. This makes one for each node, with *openssl*(1):

	/usr/local/share/framepace/make-keys _DIRECTORY_ _NODE_...

# FILES

_/etc/framepace/lock.env_
	*OPTIONS=*, for *framepace-lock.service*, which is installed but not
	enabled.

# EXIT STATUS

0 after leaving the group, 2 if the options were wrong, and 1 for any other
failure, such as a name in use or a daemon that has been gone for 5 s.

# SEE ALSO

*framepaced*(8), *framepacectl*(1), *chronyd*(8), *ptp4l*(8)
