package remote

import (
	"net/url"
	"testing"
)

func TestErrorsShowNoPartOfAKey(t *testing.T) {
	const key = "sk-live-Ab12+Cd34/Ef56Gh78Ij90"
	base, _ := url.Parse("https://me:hunter22@example.test/v1?token=T0k3nT0k3n&api-version=2024-10-21")
	s := SecretsOf(key, base)
	for text, want := range map[string]string{
		"bad key " + key + ".":                  "bad key [redacted].",
		"got sk-live-****Ij90.":                 "got [redacted]",
		"key ...Ij90 is invalid":                "key [redacted] is invalid",
		"starts 'Ef56Gh78'":                     "starts '[redacted]'",
		"/v1?key=" + url.QueryEscape(key):       "/v1?key=[redacted]",
		"me:hunter22@x T0k3nT0k3n, 2024-10-21":  "me:[redacted] [redacted], 2024-10-21",
		"Basic bWU6aHVudGVyMjI= is not allowed": "Basic [redacted] is not allowed",
	} {
		if got := s.FromError(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	if text := "a placeholder is required"; SecretsOf("placeholder", &url.URL{}).FromAnswer(text) != text || SecretsOf("sk-no-key-required", &url.URL{}).FromError(text) != text {
		t.Error("a stand-in for a key changed plain words")
	}
}

func TestAnswersKeepTheSettingsOfAnAddress(t *testing.T) {
	const settings = "us_equities_daily_prices 2024-06-28 financial-statements"
	base, _ := url.Parse("https://example.test/financial-statements/0b9d2c7e-41aa-4f0e-9c55-7e1d30a8b6f2/mcp" +
		"?dataset=us_equities_daily_prices&as_of=2024-06-28&apiKey=correct-horse-battery&k=Zk81hfT0aaQ92mmx")
	s := SecretsOf("", base)
	s.HideKeysInPath(base)
	got := s.FromAnswer(settings + " correct-horse-battery Zk81hfT0aaQ92mmx 0b9d2c7e-41aa-4f0e-9c55-7e1d30a8b6f2")
	if got != settings+" [redacted] [redacted] [redacted]" {
		t.Error(got)
	}
}
