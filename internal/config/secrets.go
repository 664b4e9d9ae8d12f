package config

// Secrets names the files whose values a computer's shells get.
type Secrets struct {
	Dotenv      string
	SOPS        string
	AgeIdentity string
}

// HasSecrets reports whether it names a file of secrets.
func (c Computer) HasSecrets() bool { return c.Secrets != Secrets{} }

func (s *Secrets) fields() []field {
	return []field{
		bind("dotenv", &s.Dotenv, absolutePath).
			inForm(anyEnvironment, "A file of NAME=value lines."),
		bind("sops", &s.SOPS, absolutePath).
			inForm(anyEnvironment, "A file that sops has encrypted."),
		bind("age_identity", &s.AgeIdentity, absolutePath).
			inForm(anyEnvironment, "The key file that decrypts it."),
	}
}
