package config

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"odin-computerd/internal/fault"
)

// etagKey keeps an etag from confirming a guess at a secret in the file.
var etagKey = []byte(rand.Text())

func etagOf(source string) string {
	mac := hmac.New(sha256.New, etagKey)
	mac.Write([]byte(source))
	return fmt.Sprintf(`"%x"`, mac.Sum(nil)[:16])
}

// Snapshot returns the file's values and their quoted etag, from one read. An
// etag is good only in the process that made it.
func Snapshot(path string) (saved Config, etag string, err error) {
	source, err := readSource(path)
	if err != nil {
		return Config{}, "", err
	}
	saved, _, err = parse(path, source)
	return saved, etagOf(source), err
}

// SaveDraft changes the keys in draft, which is JSON shaped like Values, if
// etag is still the file's. The old text is kept in path + ".previous".
func SaveDraft(path, etag string, draft []byte) error {
	return editWithCopy(path, path+".previous", func(c *Config, e *editor) error {
		if etag != etagOf(e.source) {
			return fault.New(fault.ConfigConflict, "the configuration has changed, or the daemon has restarted, since this draft was loaded")
		}
		before := *c
		if err := c.takeDraft(draft); err != nil {
			return inDraft(err)
		}
		if err := e.applyAll(differences(e.root, before, *c)); err != nil {
			return harmful(path)
		}
		return nil
	})
}

// takeDraft replaces the values that the draft names, and checks the whole.
func (c *Config) takeDraft(draft []byte) error {
	root, err := parseDraft(draft)
	if err != nil {
		return err
	}
	if err := revealVariables(root.get("computer").get("apps"), c.Computer.Apps); err != nil {
		return err
	}
	wasEnabled := c.Computer.Enabled
	if err := c.resetNamedKeys(root); err != nil {
		return err
	}
	if err := c.read(root); err != nil {
		return err
	}
	if c.Computer.Enabled != wasEnabled {
		return problemAt(0, "a draft cannot change computer.enabled").
			fix("Use POST /api/computer/enabled, or `odin-computerd enable` or `disable`.")
	}
	return nil
}

// resetNamedKeys makes a blank in the draft mean the default, as in the file.
func (c *Config) resetNamedKeys(root *node) error {
	defaults := Default()
	defaultSections := defaults.sections()
	for i, s := range c.sections() {
		if given := root.find(s.name); given != nil && given.value.kind != mapping {
			return given.value.wrong("must be an object")
		}
		for j, f := range s.fields {
			if root.get(s.name).find(f.key) == nil {
				continue
			}
			if key := dotted(s.name, f.key); slices.Contains(tokenKeys, key) {
				return problemAt(0, "a draft cannot hold %s", key).
					fix("Use `odin-computerd token create` or `token revoke`; for the operator's token, edit the file.")
			}
			f.value().Set(defaultSections[i].fields[j].value())
		}
	}
	return nil
}

// revealVariables puts the saved value in the place of each hidden one.
func revealVariables(apps *node, saved map[string]App) error {
	for _, app := range apps.entries {
		for _, variable := range app.value.get("env").entries {
			value := variable.value
			if len(value.entries) != 1 || value.get(hiddenKey).text != "true" {
				continue
			}
			text, known := saved[strings.TrimSpace(app.key.text)].Env[strings.TrimSpace(variable.key.text)]
			if !known {
				return value.wrong("is hidden, but has no saved value").fix("Give the value again after renaming an application or a variable.")
			}
			*value = node{kind: scalar, name: value.name, text: text}
		}
	}
	return nil
}
