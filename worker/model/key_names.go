package model

import "swarm/swarm/config"

// KeyNames lists the variables that may hold a provider's key.
func KeyNames(c *config.Config) []string {
	var names []string
	for _, p := range builtIn() {
		names = append(names, p.keyEnv...)
	}
	for _, p := range c.Providers {
		names = append(names, p.KeyEnv)
	}
	return names
}
