package model

import "testing"

func TestAModelKnownToTakeNoTemperatureSaysSoOnce(t *testing.T) {
	m, req := serveOK(t).model(t, "anthropic/claude-opus-4-7"), question()
	req.Temperature = new(0.2)
	holds(t, answer(t, m, req).Adapted, "takes no temperature")
	if again := answer(t, m, req).Adapted; again != "" {
		t.Error(again)
	}
}
