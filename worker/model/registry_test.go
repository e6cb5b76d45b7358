package model

import (
	"math"
	"os"
	"testing"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/config"
)

// configure loads swarm.yaml and .env in an environment that has no keys.
func configure(t *testing.T, yaml, env string) (*Registry, error) {
	for _, row := range builtIn() {
		for _, name := range append(row.keyEnv, row.urlEnv...) {
			t.Setenv(name, "")
		}
	}
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{config.FileName: yaml, ".env": env} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := config.Load()
	return NewRegistry(c), err
}

func TestEndpoints(t *testing.T) {
	for _, c := range []struct {
		ref, yaml, env string
		want           Endpoint
	}{
		{"openai/m", "", "", Endpoint{"openai", config.Responses, "https://api.openai.com/v1", "OPENAI_API_KEY", false, true}},
		{"openai/m", "", "OPENAI_BASE_URL=http://u:p@localhost:1/v1/chat/completions/?key=k", Endpoint{"openai", config.Chat, "http://localhost:1/v1", "OPENAI_API_KEY", false, false}},
		{"anthropic/m", "", "ANTHROPIC_BASE_URL=http://localhost:1/v1/", Endpoint{"anthropic", config.Messages, "http://localhost:1", "ANTHROPIC_API_KEY", false, false}},
		{"azure/m", "", "AZURE_OPENAI_ENDPOINT=https://r.test/", Endpoint{"azure", config.Chat, "https://r.test/openai/v1", "AZURE_OPENAI_API_KEY", false, true}},
		{"gemini/m", "", "GOOGLE_API_KEY=k", Endpoint{"gemini", config.Chat, "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY", true, true}},
		{"ollama/m", "", "", Endpoint{"ollama", config.Chat, "http://localhost:11434/v1", "", false, false}},
		{"mine/m", "providers: {mine: {like: glm, base_url: 'https://z.test/v4'}}", "ZHIPU_API_KEY=k", Endpoint{"mine", config.Chat, "https://z.test/v4", "", false, false}},
	} {
		r, _ := configure(t, c.yaml, c.env)
		if got, err := r.Endpoint(c.ref); err != nil || got != c.want {
			t.Errorf("%s with %q: %+v, %v", c.ref, c.env, got, err)
		}
	}
}

func TestSetupErrors(t *testing.T) {
	for _, c := range []struct{ ref, yaml, env, want string }{
		{"gpt-5", "", "", "provider/name"},
		{"antropic/m", "", "", `"anthropic"`},
		{"deepseek/m", "", "", "needs DEEPSEEK_API_KEY"},
		{"deepseek/m", "", "DEEPSEEK_API_KEY=SECRET\u200b", "DEEPSEEK_API_KEY holds"},
		{"azure/m", "", "", "needs AZURE_OPENAI_ENDPOINT"},
		{"openai/m", "", "OPENAI_BASE_URL=localhost:8080/SECRET", "OPENAI_BASE_URL must be a URL"},
		{"p/m", "providers: {p: {}}", "", "needs a base_url"},
		{"p/m", "providers: {p: {like: grok}}", "", `"groq"`},
		{"p/m", "providers: {p: {protocol: grpc}}", "", "swarm.yaml:1:27: protocol must be"},
		{"p/m", "providers: {p: {api_key_env: sk-SECRET}}", "", "must name a variable"},
		{"p/m", "models: {p/m: {price: {input: 1}}}", "", `needs "output"`},
		{"p/m", "models: {p/m: {price: {input: -1, output: 0}}}", "", "negative"},
	} {
		r, err := configure(t, c.yaml, c.env)
		if err == nil {
			_, err = r.Get(c.ref)
		}
		if err == nil {
			t.Fatalf("%v was accepted", c)
		}
		holds(t, err.Error(), c.want, "!SECRET")
	}
}

func TestKeyHeaders(t *testing.T) {
	for ref, want := range map[string][3]string{
		"azure/m":     {"/openai/v1/chat/completions", "Api-Key", testKey},
		"anthropic/m": {"/v1/messages", "X-Api-Key", testKey},
		"openai/m":    {"/responses", "Authorization", "Bearer " + testKey},
	} {
		s := serveOK(t)
		answer(t, s.model(t, ref), question())
		if r := s.requests[0]; r.URL.Path != want[0] || r.Header.Get(want[1]) != want[2] {
			t.Errorf("%s: %s %v", ref, r.URL, r.Header)
		}
	}
}

func TestFacts(t *testing.T) {
	r, err := configure(t, "models:\n  openai/mine: {context: 8192, price: {input: 0, output: 2}}\n  openai/gpt-4o: {context: 64000}", "ANTHROPIC_API_KEY=k")
	if err != nil {
		t.Fatal(err)
	}
	for ref, want := range map[string]struct {
		context int
		price   *swarm.Price
	}{
		"anthropic/claude-sonnet-4-5": {200_000, &swarm.Price{Input: 3.75, Output: 15}}, // all of it may be written to the cache
		"openai/gpt-5-2025-08-07":     {400_000, &swarm.Price{Input: 1.25, Output: 10}},
		"openai/gpt-4o":               {64_000, &swarm.Price{Input: 2.5, Output: 10}},
		"openai/mine":                 {8192, &swarm.Price{Output: 2}},
		"openai/gpt":                  {128_000, nil},
		"nobody/gpt-5":                {128_000, nil},
		"ollama/m":                    {128_000, &swarm.Price{}},
	} {
		if context, price := r.Facts(ref); context != want.context || string(events.Encode(price)) != string(events.Encode(want.price)) {
			t.Errorf("%s: %d tokens, %v", ref, context, price)
		}
	}
	m, _ := r.Get("anthropic/claude-sonnet-4-5")
	if usd := *m.Cost(events.Usage{InputTokens: 7e6, CachedTokens: 4e6, CacheWriteTokens: 2e6, OutputTokens: 1e6}); math.Abs(usd-(3+4*0.3+2*3.75+15)) > 1e-9 {
		t.Error(usd)
	}
}
