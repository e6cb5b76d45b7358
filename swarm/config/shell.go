package config

import "fmt"

// Shell says what the shell tools and command tasks may reach. The zero value grants nothing.
type Shell struct {
	// Sandbox is the kernel's best means by default. With off, a model's
	// command can do whatever the user can, and that includes reading .env.
	Sandbox Sandbox `json:"sandbox,omitzero"`
	// Network lets commands reach any address, loopback too, and so send out whatever they can read.
	Network bool `json:"network,omitzero"`
	// Read and Write are files and folders beyond the task's own. Changes under Write are never rolled back.
	Read  []string `json:"read,omitzero"`
	Write []string `json:"write,omitzero"`
	// Env names variables to pass on, from the environment or .env. A model can print them.
	Env []string `json:"env,omitzero"`
}

// Sandbox is empty for the best that the machine has, or else off, namespaces or landlock.
type Sandbox string

// UnmarshalText also takes YAML's other words for on and off.
func (s *Sandbox) UnmarshalText(text []byte) error {
	switch word := string(text); word {
	case "on", "true", "yes", "auto":
		*s = ""
	case "off", "false", "no":
		*s = "off"
	case "namespaces", "landlock":
		*s = Sandbox(word)
	default:
		return fmt.Errorf("%q is not one of on, off, namespaces and landlock", word)
	}
	return nil
}
