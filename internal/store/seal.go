package store

// Seal returns a name that stands for an ID and a fingerprint together, and gives away neither.
func (s *Store) Seal(id string, fingerprint []byte) string {
	return "seal-" + s.key.sign("call", id, string(fingerprint))
}
