// Package graph is a workload as the contenders read it.
package graph

import (
	"encoding/json"
	"os"
)

// Graph lists its tasks so that each comes after those it depends on.
type Graph struct {
	Concurrency int    `json:"concurrency"`
	Tasks       []Task `json:"tasks"`
}

// Task is one streamed model call. It is sent the results of Deps, then Prompt.
type Task struct {
	ID     string   `json:"id"`
	Prompt string   `json:"prompt"`
	Deps   []string `json:"deps"`
}

// Read loads a graph from a JSON file.
func Read(path string) (g Graph, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &g)
	}
	return g, err
}
