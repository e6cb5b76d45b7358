// Package wire is what the coordinator and the workers share: subjects,
// messages, and the way large content travels.
//
// A job on the queue only names an attempt. Whoever claims it is sent the
// assignment. Every later request is numbered, and the coordinator answers a
// repeat from memory, so a worker may always send again.
package wire

import (
	"encoding/json/jsontext"

	"swarm/events"
	"swarm/swarm"
	"swarm/swarm/yamlfile"
)

// Protocol changes whenever these messages do.
const Protocol = 3

// Job is an offer of work.
type Job struct {
	swarm.Attempt
	Protocol int      `json:"protocol"`
	Run      string   `json:"run"`
	Epoch    string   `json:"epoch"` // differs for each coordinator that a run has had
	Models   []string `json:"models,omitempty"`
	Tools    []string `json:"tools,omitempty"`
	Command  bool     `json:"command,omitzero"`
	Priced   bool     `json:"priced,omitzero"` // the run has a dollar budget

	Interval  yamlfile.Duration `json:"interval"` // of heartbeats
	Threshold yamlfile.Duration `json:"threshold"`
}

// Request is from a worker to the coordinator. With no Seq it needs no answer.
type Request struct {
	swarm.Attempt
	Nonce   string             `json:"nonce"` // of the claim: tells its repeats from a rival's
	Seq     int                `json:"seq,omitzero"`
	Claim   *Claim             `json:"claim,omitzero"`
	Decline string             `json:"decline,omitzero"` // why this worker cannot serve the job
	Events  []events.Event     `json:"events,omitempty"`
	Blobs   map[string][]byte  `json:"blobs,omitempty"` // small ones that Events and End refer to; the rest are in the object store
	End     *swarm.End         `json:"end,omitzero"`
	Reserve *swarm.Reservation `json:"reserve,omitzero"`
	Ask     *Ask               `json:"ask,omitzero"`
	Found   []swarm.Trouble    `json:"found,omitempty"` // with the model_fault that showed them
}

// Hashes lists the blobs that the request refers to.
func (r *Request) Hashes() []string {
	var hashes []string
	for i := range r.Events {
		hashes = append(hashes, r.Events[i].Content().Hashes()...)
	}
	if r.End != nil {
		hashes = append(hashes, r.End.Body.Hashes()...)
	}
	return hashes
}

// Claim asks for an attempt.
type Claim struct {
	Protocol int    `json:"protocol"`
	Worker   string `json:"worker"`
	Context  int    `json:"context,omitzero"` // tokens that the job's model holds
}

// Ask calls one of the coordinator's services.
type Ask struct {
	Service string         `json:"service"`
	Args    jsontext.Value `json:"args"`
}

// Services of the coordinator.
const (
	ServiceBlob     = "blob"     // hash → Blob
	ServiceUpstream = "upstream" // handle → text
	ServiceData     = "data"     // DataQuery → DataAnswer
	ServiceReview   = "review"   // the would-be result → Verdict
)

// Blob is small content itself. Without it, the content is now in the object store.
type Blob struct {
	Inline  bool   `json:"inline,omitzero"`
	Content []byte `json:"content,omitzero"`
}

// DataQuery asks for shared data, or with GiveUp hands back the duty to fetch it.
type DataQuery struct {
	Key    string `json:"key"`
	GiveUp bool   `json:"give_up,omitzero"`
}

// DataAnswer has the data's hash, or says that the asker is to fetch it. With
// neither, another attempt is fetching it.
type DataAnswer struct {
	Hash  string `json:"hash,omitzero"`
	Yours bool   `json:"yours,omitzero"`
}

// Verdict is the coordinator's review of a would-be result. The zero value accepts it.
type Verdict struct {
	Kind  string `json:"kind,omitzero"` // of the note
	Note  string `json:"note,omitzero"` // sends the agent back
	Error string `json:"error,omitzero"`
}

// Reply answers a Request once its events are durable.
type Reply struct {
	Refused    bool           `json:"refused,omitzero"` // the attempt is not, or no longer, the sender's
	Error      string         `json:"error,omitzero"`
	Assignment *Assignment    `json:"assignment,omitzero"`
	Output     int64          `json:"output,omitzero"` // tokens granted to a Reserve
	Value      jsontext.Value `json:"value,omitzero"`
	// Troubles that other workers have found. A reply comes just before each model call, so none starts without them.
	Troubles []swarm.Trouble `json:"troubles,omitempty"`
}

// Signal answers a heartbeat, or unasked tells an attempt to stop.
type Signal struct {
	Nonce string `json:"nonce"`
	Stop  bool   `json:"stop,omitzero"`
}

// Assignment is all that an attempt needs.
type Assignment struct {
	Agent swarm.Agent    `json:"agent"`
	Steps []events.Event `json:"steps,omitempty"` // the prompt, then what earlier attempts did

	Files    events.Files            `json:"files,omitempty"`    // the task's own, as of the last step
	Inputs   string                  `json:"inputs,omitzero"`    // hash of the run's inputs, as events.Files
	Upstream events.Files            `json:"upstream,omitempty"` // by upstream/TASK/PATH
	Skills   map[string]events.Files `json:"skills,omitempty"`
	Scripts  events.Files            `json:"scripts,omitempty"`
	Schema   map[string]any          `json:"schema,omitempty"`
	Market   *Market                 `json:"market,omitzero"`
	Command  *Command                `json:"command,omitzero"`

	Names   []string              `json:"names,omitempty"` // the ids of the tasks that this is an item or round of
	Metered bool                  `json:"metered,omitzero"`
	Rates   map[string]swarm.Rate `json:"rates,omitempty"` // by provider; they override the worker's own
	Review  bool                  `json:"review,omitzero"`
}

// Market is the run's view of market data, for the prefetch and for tools.
type Market struct {
	Date       string         `json:"date"`
	AsOf       string         `json:"as_of,omitzero"`
	Days       int            `json:"days"`
	Symbols    []swarm.Symbol `json:"symbols,omitempty"`
	PriceFiles events.Files   `json:"price_files,omitempty"`
}

// Command is a task without a model.
type Command struct {
	Template string            `json:"template"`
	Values   map[string]any    `json:"values,omitempty"`
	Results  map[string]string `json:"results,omitempty"` // upstream results, by task id
}

// Control is a person's order to a live coordinator. The answer is a Reply.
type Control struct {
	Action string `json:"action"`
	Task   string `json:"task,omitzero"`
	Note   string `json:"note,omitzero"`
}

// Actions of a Control.
const (
	Cancel  = "cancel"
	Approve = "approve"
	Reject  = "reject"
)
