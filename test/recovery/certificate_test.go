package recovery

import (
	"testing"

	"odin-computerd/test/rig"
)

func certificate(released, inflight, devices, applications, processes, grabs string) map[string]string {
	return map[string]string{
		"input_released": released, "no_inflight_input": inflight, "core_devices_unchanged": devices,
		"applications_preserved": applications, "processes_ended": processes, "no_active_grabs": grabs,
	}
}

func TestCertificateSaysOnlyWhatWasMeasured(t *testing.T) {
	t.Parallel()
	s := attach(t)
	s.hold()
	rig.Equal(t, "after a stop", checks(t, s.d.Session("stop")), certificate("true", "true", "true", "true", "true", "null"))
	rig.Equal(t, "down on the server", s.desk.Held(), nil)
	rig.Equal(t, "who lives", rig.Survivors([]rig.Process{s.worker, s.guardian, s.receiver.Process}), []rig.Process{s.receiver.Process})

	s.start()
	kill(s.worker)
	rig.Equal(t, "without a worker", checks(t, s.awaitState("closed")), certificate("true", "true", "null", "null", "true", "null"))

	s.start()
	s.desk.Shell("xinput create-master extra")
	stopped := s.d.Session("stop")
	rig.Equal(t, "with other core devices", checks(t, stopped), certificate("true", "true", "false", "true", "true", "null"))
	rig.Equal(t, "the state, since input is released", stopped.State, "closed")
}

func TestCertificateOfSandbox(t *testing.T) {
	t.Parallel()
	s := holdInSandbox(t)
	rig.Equal(t, "after a stop", checks(t, s.d.Session("stop")), certificate("true", "true", "true", "null", "true", "true"))
	rig.Equal(t, "processes left", rig.Survivors(s.family), nil)
}
