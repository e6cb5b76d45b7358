// Command floor makes a workload's model calls with a bare HTTP client, and keeps nothing.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"

	"swarm/bench/graph"
)

type result struct {
	done chan struct{}
	text string
}

func main() {
	g, err := graph.Read(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: g.Concurrency}}
	results := map[string]*result{}
	for _, t := range g.Tasks {
		results[t.ID] = &result{done: make(chan struct{})}
	}
	slots := make(chan struct{}, g.Concurrency)
	var all sync.WaitGroup
	for _, t := range g.Tasks {
		all.Go(func() {
			var prompt strings.Builder
			for _, dep := range t.Deps {
				<-results[dep].done
				prompt.WriteString(results[dep].text + "\n")
			}
			slots <- struct{}{}
			text, err := ask(client, prompt.String()+t.Prompt)
			if <-slots; err != nil {
				log.Fatal(err)
			}
			results[t.ID].text = text
			close(results[t.ID].done)
		})
	}
	all.Wait()
	fmt.Println(results[g.Tasks[len(g.Tasks)-1].ID].text)
}

func ask(client *http.Client, prompt string) (string, error) {
	body, err := json.Marshal(map[string]any{"model": "bench", "stream": true, "messages": []map[string]string{{"role": "user", "content": prompt}}})
	if err != nil {
		return "", err
	}
	res, err := client.Post(os.Getenv("OPENAI_BASE_URL")+"/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	var text strings.Builder
	lines := bufio.NewScanner(res.Body)
	for lines.Scan() {
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok && json.Unmarshal(data, &chunk) == nil && len(chunk.Choices) > 0 {
			text.WriteString(chunk.Choices[0].Delta.Content)
		}
	}
	return text.String(), lines.Err()
}
