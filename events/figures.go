package events

// FiguresTraced says where each figure of a task's result came from. Its
// detail is a list of Figure; data.total counts them, and data.current the untraced.
const FiguresTraced Type = "figures_traced"

// TracingRules numbers the rules by which figures are traced. A release that can give
// a figure another status raises it, so that verify does not take the change for damage.
const TracingRules = 1

// What is known of a figure.
const (
	Traced   = "traced"   // a source has it
	Derived  = "derived"  // it follows from figures that a source has
	Proposed = "proposed" // the text calls it a target or an estimate
	Untraced = "untraced"
)

// Figure is one number in a text.
type Figure struct {
	Text   string `json:"text"`  // as written, without a currency sign
	Start  int    `json:"start"` // in bytes
	End    int    `json:"end"`
	Status string `json:"status"`
	// Source is "prefetch", a tool call (TASK#N), a command task, "inputs/PATH" or "user".
	Source string `json:"source,omitzero"`
	// Excerpt is the place in the source, the formula, or for an untraced figure what the data says.
	Excerpt string `json:"excerpt,omitzero"`
}

// UntracedOf lists the text of each untraced figure once, in order.
func UntracedOf(figures []Figure) []string {
	var texts []string
	seen := map[string]bool{}
	for _, f := range figures {
		if f.Status == Untraced && !seen[f.Text] {
			seen[f.Text], texts = true, append(texts, f.Text)
		}
	}
	return texts
}

// Tracing is the event that records figures.
func Tracing(figures []Figure) Event {
	data := Data{Total: int64(len(figures)), Current: int64(len(UntracedOf(figures)))}
	return Event{Type: FiguresTraced, Data: data, Body: &Body{Detail: Encode(figures)}}
}
