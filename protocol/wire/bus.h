/* Names on D-Bus. org.framepace.Scheduler1.xml lists the members. */
#pragma once

#define BUS_NAME "org.framepace.Scheduler1"
#define BUS_ROOT "/org/framepace/Scheduler1"
#define BUS_OUTPUT_PREFIX BUS_ROOT "/output"
#define BUS_PLANE_PREFIX BUS_ROOT "/plane"
#define BUS_CLIENT_INTERFACE BUS_NAME ".Client"
#define BUS_OUTPUT_INTERFACE BUS_NAME ".Output"
#define BUS_PLANE_INTERFACE BUS_NAME ".Plane"

#define CLIENT_GROUP "framepace"
