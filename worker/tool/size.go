package tool

import (
	"errors"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"swarm/events"
	"swarm/swarm"
)

const (
	// Limit is the most characters that one result shows a model.
	Limit = 10_000
	// Room is what a tool may fill. The rest is for the id by which a result is cited.
	Room = Limit - 200
	// errorRoom is for an error's message, which fits even if JSON escapes every character.
	errorRoom = 1500
)

// Spool is a result too large for memory: Head, then the file at Path.
type Spool struct {
	Head   string
	Path   string
	Failed bool // it is output worth reading, but no success
}

// Fit turns what a tool returned into what the model is shown. Where that is
// not all, the whole goes to store and its hash is returned too.
func Fit(value any, handle string, store events.Blobs) (text, whole string, err error) {
	switch v := value.(type) {
	case Spool:
		return fitSpool(v, handle, store)
	case *List:
		return fitList(v, handle, store)
	case Uncited:
		return Fit(v.Value, handle, store)
	case string:
		text = strings.ToValidUTF8(v, "\ufffd")
	default:
		encoded, err := events.Marshal(v)
		if err != nil {
			return "", "", err
		}
		text = string(encoded)
	}
	return fitText(text, Room, handle, store)
}

// FitError is Fit for a failure. However long its message, the result is valid JSON.
func FitError(failure error, handle string, store events.Blobs) (text, whole string, err error) {
	message, whole, err := fitText(failure.Error(), errorRoom, handle, store)
	return errorText(failure, message), whole, err
}

func fitText(all string, limit int, handle string, store events.Blobs) (text, whole string, err error) {
	if utf8.RuneCountInString(all) <= limit {
		return all, "", nil
	}
	whole, err = store.Put([]byte(all))
	return swarm.Cut(all, limit, handle), whole, err
}

func fitSpool(s Spool, handle string, store events.Blobs) (text, whole string, err error) {
	const end = Room * utf8.UTFMax
	file, err := os.Open(s.Path)
	if err != nil {
		return "", "", err
	}
	defer file.Close()
	content := io.MultiReader(strings.NewReader(s.Head), file)
	start, err := io.ReadAll(io.LimitReader(content, end))
	if err != nil {
		return "", "", err
	}
	if len(start) < end {
		return Fit(string(start), handle, store)
	}
	stored, err := store.Copy(io.MultiReader(strings.NewReader(string(start)), content))
	if err != nil {
		return "", "", err
	}
	copied, err := os.Open(store.Path(stored.Hash))
	if err != nil {
		return "", "", err
	}
	defer copied.Close()
	tail := make([]byte, end)
	_, tailErr := copied.ReadAt(tail, stored.Size-end)
	_, total, countErr := window(copied, 0, 0)
	text = swarm.CutEnds(string(start), string(tail), total, Room, handle)
	return strings.ToValidUTF8(text, "\ufffd"), stored.Hash, errors.Join(tailErr, countErr)
}

// ReadAll reads r to its end, or fails with too_large past limit. what names the content for the model.
func ReadAll(r io.Reader, limit int64, what string) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(content)) > limit {
		return nil, TooLarge(what, limit)
	}
	return content, err
}

// TooLarge is the error for content of more than limit bytes.
func TooLarge(what string, limit int64) error {
	return Errorf("too_large", "%s is larger than the limit of %d MB", what, limit>>20)
}
