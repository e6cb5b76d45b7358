// Package config is what belongs to a machine and not to a task file:
// swarm.yaml, the environment and .env. Each section has its own file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"swarm/swarm/yamlfile"
)

// FileName is looked for in the working folder, then in UserDir.
const FileName = "swarm.yaml"

// Config is swarm.yaml. The zero value is the default of everything.
type Config struct {
	Model string `json:"model,omitzero"`

	Providers map[string]Provider `json:"providers,omitzero"`
	Models    map[string]Model    `json:"models,omitzero"`
	Cluster   Cluster             `json:"cluster,omitzero"`

	Market Market `json:"market,omitzero"`

	Shell Shell `json:"shell,omitzero"`

	Skills     []string             `json:"skills,omitzero"` // folders of skills
	Web        Web                  `json:"web,omitzero"`
	MCPServers map[string]MCPServer `json:"mcp_servers,omitzero"`

	// Path is the file that was read, or empty. Relative paths in it start from its folder.
	Path string `json:"-"`

	dotenv map[string]string
}

// UserDir is the user's own folder of settings, presets and skills.
func UserDir() string {
	dir, _ := os.UserConfigDir()
	return filepath.Join(dir, "swarm")
}

// CacheDir is the user's folder for what can be made again. It is empty if the user has no home.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "swarm")
}

// Load reads the first swarm.yaml that it finds, and .env from the working folder.
func Load() (*Config, error) {
	c := &Config{}
	content, err := yamlfile.ReadFile(".env")
	if err == nil {
		if c.dotenv, err = godotenv.Unmarshal(strings.TrimPrefix(string(content), "\ufeff")); err != nil {
			// The parser's own message quotes the file, keys and all.
			return nil, errors.New(".env cannot be read: each line must be NAME=value, with any quotes closed")
		}
	} else if !errors.Is(err, fs.ErrNotExist) && !isDir(".env") { // a Python environment is often called .env
		return nil, fmt.Errorf("reading .env: %w", err)
	}
	for name := range c.dotenv {
		if strings.ContainsAny(name, " \t") {
			return nil, errors.New(`.env cannot be read: each line must be NAME=value, with no "set" or other word before the name`)
		}
	}
	for _, path := range []string{FileName, filepath.Join(UserDir(), FileName)} {
		content, err := yamlfile.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			if other := strings.TrimSuffix(path, "yaml") + "yml"; holdsSettings(other) {
				return nil, fmt.Errorf("%s holds settings, which are read only from %s: rename it", other, FileName)
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		c.Path = path
		doc := yamlfile.Decode(path, content, c)
		c.checkProviders(doc)
		c.checkTools(doc)
		return c, doc.Err()
	}
	return c, nil
}

// holdsSettings tells a misnamed swarm.yaml from a task file or another program's file of that name.
func holdsSettings(path string) bool {
	content, err := yamlfile.ReadFile(path)
	return err == nil && len(content) > 0 && yamlfile.Decode(path, content, &Config{}).Err() == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Getenv looks in the environment, then in .env. What .env holds never enters
// the environment, so no child process can inherit it.
func (c *Config) Getenv(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv(name), c.dotenv[name]))
}

// DefaultModel is the model for a task file that names none.
func (c *Config) DefaultModel() string { return cmp.Or(c.Getenv("SWARM_MODEL"), c.Model) }
