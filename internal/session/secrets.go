package session

import (
	"odin-computerd/internal/provider"
	"odin-computerd/internal/secrets"
	"odin-computerd/internal/wire"
)

// loadSecrets comes before the desktop, which a bad file then spares. Give sends them to one that has started.
func loadSecrets(s *Session) (give func() error, err error) {
	if !s.Settings().HasSecrets() {
		return func() error { return nil }, nil
	}
	loaded, err := secrets.Load(s.ctx, s.Settings().Secrets)
	return func() error {
		_, err := provider.Call(s.worker(), wire.SetSecrets, provider.StartTimeout, loaded)
		return err
	}, err
}
