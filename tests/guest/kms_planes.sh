#!/bin/bash
# boot: --time counted
# shellcheck source=tests/guest/programs/devices.sh
source "$(dirname "$0")/programs/devices.sh"

mode=$(make_small_modeline 64 48 60)
vkms=$(get_device_node vkms)

test_buffers() {
	run_on_device vkms buffers_test --mode "$mode"
}

# The test program moves itself from the cgroup "daemon" to "client".
test_memory_is_charged_to_the_client() (
	mount -t cgroup2 none /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/{client,daemon}
	echo 0 >/sys/fs/cgroup/daemon/cgroup.procs
	run_on_device vkms cgroup_test --mode "$mode"
)

test_fences() {
	run_on_device vkms fences_test --mode "$mode"
}

test_pixels() {
	run_on_device vkms pixels_test --mode "$mode"
}

test_portrait() {
	local angle
	for angle in 90 180 270; do
		run_on_device vkms portrait_test --mode "$mode" --rotation $angle
	done
}

test_sharing() {
	grep -q '^framepace:' /etc/group || echo 'framepace:x:59999:' >>/etc/group
	run_on_device vkms sharing_test --mode "$mode"
}

# --exact must remove the inherited gamma LUT.
test_inherited_gamma_lut() {
	"$BUILD/tests/guest/load-gamma" "$vkms"
	expect_status 1 framepace-run --device "$vkms" --mode "$mode" -- "$BUILD/tests/guest/exact_test"
	expect_text 'the ramp was altered' "$SCRATCH/stdout"
	run_on_device vkms exact_test --mode "$mode" --exact
}

test_inherited_writeback_connector() {
	"$BUILD/tests/guest/leave-writeback" "$vkms"
	expect_status 0 framepace-run --device "$vkms" --mode "$mode" -- true
}

test_unusable_devices() {
	expect_error_message "$(get_device_node vgem) (vgem) cannot drive a display" \
		framepace-run --device "$(get_device_node vgem)" -- true
	expect_error_message "another program is the DRM master of $vkms" \
		framepace-run --device "$vkms" --mode "$mode" -- framepace-run --device "$vkms" -- true
	expect_error_message 'no mode 641x480' framepace-run --device "$vkms" --mode 641x480 -- true
	expect_text 1024x768 "$SCRATCH/stderr"
	expect_error_message "no permission to open $vkms; run as a member of the group video" \
		setpriv --reuid=nobody --regid=nogroup --clear-groups \
		"$SCRATCH/bin/framepace-run" --device "$vkms" -- true
}

warm "$BUILD"/tests/guest/{buffers,cgroup,fences,pixels,portrait,sharing,exact}_test
# Other users may lack permission to read the build directory.
mkdir "$SCRATCH/bin"
cp "$BUILD"/bin/{framepace-run,framepaced} "$SCRATCH/bin"
chmod 755 "$SCRATCH"
run_tests
