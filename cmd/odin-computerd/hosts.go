package main

import (
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/provider/attached"
	"odin-computerd/internal/provider/command"
	"odin-computerd/internal/provider/external"
	"odin-computerd/internal/provider/microsandbox"
	"odin-computerd/internal/provider/remote"
	"odin-computerd/internal/provider/ssh"
	"odin-computerd/internal/provider/vercel"
)

var kubernetes = external.Program{Name: launcher.KubernetesProvider}

// hostOf returns where a computer that is not local runs its sandboxes. It contacts nothing.
func hostOf(computer config.Computer) (remote.Host, error) {
	switch computer.Provider {
	case config.ProviderSSH:
		return ssh.New(computer), nil
	case config.ProviderCommand:
		return command.New(computer), nil
	case config.ProviderKubernetes:
		return kubernetes.Host(computer)
	case config.ProviderMicrosandbox:
		return microsandbox.New(computer), nil
	case config.ProviderVercel:
		return vercel.New(computer), nil
	}
	return nil, fault.New(fault.Unsupported, "%s.provider is %s, which this release does not have", computer.Section(), computer.Provider)
}

// newRemoteAttached returns the provider of a person's desktop on another host. The configuration allows ssh or a command for that.
func newRemoteAttached(computer config.Computer) *attached.Provider {
	if computer.Provider == config.ProviderSSH {
		return attached.Remote(computer, ssh.Address(computer.SSH), func(sudoUser string) (launcher.Process, error) {
			return ssh.StartWorker(computer.SSH, sudoUser)
		})
	}
	host := command.New(computer)
	return attached.Remote(computer, host.Describe().Address, func(string) (launcher.Process, error) { return host.Start() })
}
