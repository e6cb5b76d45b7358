package model

import "swarm/swarm/config"

// quirk is a set of ways in which a server differs from the plainest form of its protocol.
type quirk uint32

const (
	completionTokens quirk = 1 << iota // the limit is max_completion_tokens; elsewhere only max_tokens is sure to be obeyed
	toolChoice                         // obeys tool_choice none, so the tools can stay and the prompt cache with them
	nestedEffort                       // takes reasoning.effort
	needsReasoning                     // wants reasoning_content on every tool-call message, even empty
	signedCalls                        // wants a thought signature on every turn's first call
	noUserAfterTool                    // refuses a user message straight after a tool result
	nativeCache                        // a gateway that passes cache_control on
	thinkingBudget                     // takes budget_tokens, not adaptive thinking
	schemaWithTools                    // can still call tools under a response schema
	jsonMode                           // has a JSON mode but takes no schema
	hidesThinking                      // streams nothing while a reasoning model thinks
	slowStart                          // may queue a request, or load a model, in silence

	noSchema
	noTemperature
	noEffort
	noStreamOptions
	noReasoning // takes no reasoning back
	noEncrypted // has no encrypted reasoning to include
	noAutoCache // takes cache_control on blocks only
	noCacheMarks
)

func (q quirk) has(other quirk) bool { return q&other != 0 }

// provider is a row of the table below, or one that swarm.yaml made from it.
type provider struct {
	protocol  string
	url       string
	urlEnv    []string // the first that is set replaces url
	rootPath  string   // for a URL that is given without a path
	keyEnv    []string // the first that is set holds the key
	keyHeader string   // if not Authorization
	catalog   string   // its id in catwalk
	local     bool     // needs no key and costs nothing
	quirks    quirk
	faults    []faultRule // tried before the common ones
}

const openAIQuirks = completionTokens | toolChoice | schemaWithTools | hidesThinking

func builtIn() map[string]provider {
	type env = []string
	return map[string]provider{
		"openai": {
			protocol: config.Responses, url: "https://api.openai.com/v1", urlEnv: env{"OPENAI_BASE_URL"},
			keyEnv: env{"OPENAI_API_KEY"}, catalog: "openai", quirks: openAIQuirks,
		},
		"azure": {
			urlEnv: env{"AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_ENDPOINT"}, rootPath: "/openai/v1",
			keyEnv: env{"AZURE_OPENAI_API_KEY"}, keyHeader: "Api-Key", catalog: "azure", quirks: openAIQuirks,
		},
		"anthropic": {
			protocol: config.Messages, url: "https://api.anthropic.com", urlEnv: env{"ANTHROPIC_BASE_URL"},
			keyEnv: env{"ANTHROPIC_API_KEY"}, catalog: "anthropic", quirks: schemaWithTools | hidesThinking,
		},
		"gemini": {
			url: "https://generativelanguage.googleapis.com/v1beta/openai", keyEnv: env{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
			catalog: "gemini", quirks: signedCalls | hidesThinking,
		},
		"deepseek": {url: "https://api.deepseek.com/v1", keyEnv: env{"DEEPSEEK_API_KEY"}, catalog: "deepseek", quirks: needsReasoning | jsonMode},
		"kimi":     {url: "https://api.moonshot.ai/v1", keyEnv: env{"MOONSHOT_API_KEY"}, catalog: "moonshot", quirks: needsReasoning | jsonMode},
		"qwen": {
			url: "https://dashscope.aliyuncs.com/compatible-mode/v1", keyEnv: env{"DASHSCOPE_API_KEY"}, catalog: "alibaba-singapore", quirks: jsonMode,
			faults: []faultRule{{0, "free allocated quota|freetieronly|free tier", NoCredit}, {429, "insufficient_quota", RateLimited}},
		},
		"glm": {
			url: "https://open.bigmodel.cn/api/paas/v4", keyEnv: env{"ZHIPU_API_KEY", "ZAI_API_KEY"}, catalog: "zhipu", quirks: needsReasoning | jsonMode,
			faults: []faultRule{{429, `"1113"|:1113`, NoCredit}},
		},
		"openrouter": {
			url: "https://openrouter.ai/api/v1", keyEnv: env{"OPENROUTER_API_KEY"}, catalog: "openrouter", quirks: nestedEffort | toolChoice | hidesThinking,
			faults: []faultRule{{403, "moderation|flagged", Filtered}},
		},
		"groq":     {url: "https://api.groq.com/openai/v1", keyEnv: env{"GROQ_API_KEY"}, catalog: "groq", quirks: completionTokens},
		"mistral":  {url: "https://api.mistral.ai/v1", keyEnv: env{"MISTRAL_API_KEY"}, quirks: noStreamOptions | noUserAfterTool},
		"ollama":   {url: "http://localhost:11434", urlEnv: env{"OLLAMA_BASE_URL"}, rootPath: "/v1", local: true, quirks: slowStart},
		"llamacpp": {url: "http://localhost:8080", urlEnv: env{"LLAMACPP_BASE_URL"}, rootPath: "/v1", local: true, quirks: slowStart},
		"vllm":     {url: "http://localhost:8000", urlEnv: env{"VLLM_BASE_URL"}, rootPath: "/v1", local: true, quirks: slowStart},
	}
}

// families are the quirks of models, by how their names start. Every row that matches counts.
var families = []struct {
	catalog, prefixes string
	quirks            quirk
}{
	{"anthropic", "claude-3|claude-haiku-4|claude-sonnet-4-0|claude-sonnet-4-2|claude-sonnet-4-5|claude-opus-4-0|claude-opus-4-1|claude-opus-4-2|claude-opus-4-5", thinkingBudget},
	{"anthropic", "claude-opus-4-7|claude-opus-4-8|claude-fable", noTemperature},
	{"openai", "gpt-3|gpt-4", noEncrypted},
	{"moonshot", "kimi-k2.|kimi-k2-thinking|kimi-k3", noTemperature},
	{"openrouter", "anthropic/", nativeCache},
	{"openrouter", "openai/gpt-4|openai/gpt-5", schemaWithTools},
}

// concessions change a request that a server refused, by the words of its refusal.
// The first that alters the request is made. A lasting one is kept for the model
// once the server has taken it.
var concessions = []struct {
	words   string
	quirk   quirk
	lasting bool
	change  string
}{
	{"max_completion_tokens", completionTokens, true, "max_completion_tokens in place of max_tokens"},
	{"stream_options|include_usage", noStreamOptions, true, "no stream_options"},
	{"temperature", noTemperature, true, "no temperature"},
	{"must be passed back|reasoning_content is missing|missing `reasoning_content`", needsReasoning, true, "reasoning_content on every tool call"},
	{"thought_signature|thought signature", signedCalls, true, "placeholders for thought signatures"},
	{"after role 'tool'", noUserAfterTool, true, "no user message after a tool result"},
	{"encrypted content is not supported", noEncrypted, true, "no encrypted reasoning"},
	{"signature|encrypted", noReasoning, false, "no earlier reasoning"},
	{"adaptive", thinkingBudget, true, "a thinking budget"},
	{"effort|support thinking|thinking is not supported", noEffort, true, "no reasoning_effort"},
	{"reasoning", noReasoning, false, "no earlier reasoning"},
	{"cache_control", noAutoCache, true, "cache marks on blocks only"},
	{"cache_control", noCacheMarks, true, "no cache marks"},
	{"", noSchema, true, "no response schema"}, // servers refuse one in too many ways to list
}
