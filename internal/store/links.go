package store

// SignChatLink returns the proof that a link to a chat, with those rights and that expiry, came from us.
func (s *Store) SignChatLink(owner, chat, rights string, expiresUnix int64) string {
	return s.key.sign("chat link", owner, chat, rights, expiresUnix)[:32]
}
