package config_test

import (
	"os"
	"strings"
	"testing"

	"swarm/swarm/config"
)

func TestSettingsAreNotSilentlyIgnored(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"swarm.yml", "model: openai/gpt-5\n", "rename it"},
		{"swarm.yml", "services: {web: {image: nginx}}\n", ""},
		{"swarm.yml", "model: openai/gpt-5\nagents: [{id: a}]\n", ""},
		{".env", "set OPENAI_API_KEY=secret\r\n", "before the name"},
		{".env", "export OPENAI_API_KEY = secret\r\n", ""},
	} {
		t.Run(c.content, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("HOME", t.TempDir())
			t.Setenv("XDG_CONFIG_HOME", t.TempDir())
			if err := os.WriteFile(c.file, []byte(c.content), 0o600); err != nil {
				t.Fatal(err)
			}
			_, err := config.Load()
			if (err != nil) != (c.want != "") || err != nil && (!strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret")) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}
