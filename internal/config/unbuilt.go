package config

import "odin-computerd/internal/fault"

// Unbuilt returns an error if c asks for something that this release lacks.
// The file format knows these keys, so Load accepts them.
func (c Config) Unbuilt() error {
	for _, feature := range []struct {
		asked     bool
		key, what string
	}{
		{c.Computer.WarmDesktops > 0, "warm_desktops", "desktops started in advance"},
	} {
		if feature.asked {
			return fault.New(fault.Unsupported, "computer.%s asks for %s, which this release lacks", feature.key, feature.what).
				WithRemedy("Remove computer.%s from the configuration file.", feature.key)
		}
	}
	return nil
}
