package config

import (
	"cmp"
	"time"

	"swarm/swarm/yamlfile"
)

// Cluster says how runs are kept on an outside NATS cluster.
type Cluster struct {
	// Replicas is how many nodes hold each stream. Default: 3 on a cluster, 1
	// on a single server. With fewer than 3, one lost node stops a run.
	Replicas int `json:"replicas,omitzero"`
	// Keep is how long a completed, failed or cancelled run stays. Default
	// 168h. After it only the machines that have the run's folder can read it.
	Keep yamlfile.Duration `json:"keep,omitzero"`
}

// KeepFor is Keep or its default.
func (c Cluster) KeepFor() time.Duration { return cmp.Or(c.Keep.D(), 7*24*time.Hour) }
