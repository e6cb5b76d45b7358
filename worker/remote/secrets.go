package remote

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	redacted = "[redacted]"
	// partOfKey is the shortest piece of a key that gives an error's word away.
	partOfKey = 8
	// shortest is the shortest secret that is looked for.
	shortest = 4
)

// Secrets is what a server is sent that must not come back: the key, and credentials in the URL.
type Secrets struct {
	all    []string
	strong []string // those that an answer cannot hold by chance, unlike "ollama" or "not-needed"
	marks  []string // what stands for each strong one
}

// Hide adds a secret that no answer holds by chance.
func (s *Secrets) Hide(secret, mark string) {
	s.all, s.strong, s.marks = append(s.all, secret), append(s.strong, secret), append(s.marks, mark)
}

// HideKeysInPath is for a server that is given its key as a part of the path.
func (s *Secrets) HideKeysInPath(address *url.URL) {
	for part := range strings.SplitSeq(address.Path, "/") {
		if isRandom(part) {
			s.Hide(part, redacted)
		}
	}
}

// SecretsOf takes a key, which may be empty, and the server's address.
func SecretsOf(key string, base *url.URL) Secrets {
	found := []string{key}
	if user := base.User; user != nil {
		password, ok := user.Password()
		if found = append(found, password, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password))); !ok {
			found = append(found, user.Username())
		}
	}
	var s Secrets
	for name, values := range base.Query() {
		for _, value := range values {
			switch {
			case strings.Contains(name, "version"):
			case namesKey(name) || isRandom(value):
				found = append(found, value)
			case len(value) >= shortest: // most likely a setting, such as a date, which answers must keep
				s.all = append(s.all, value)
			}
		}
	}
	for _, secret := range found {
		if len(secret) >= 16 || len(secret) >= 10 && strings.ContainsAny(secret, "0123456789") {
			s.Hide(secret, redacted)
		} else if len(secret) >= shortest {
			s.all = append(s.all, secret)
		}
	}
	return s
}

func namesKey(name string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "sig", "cred"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// isRandom reports whether text has a stretch such as keys have, a UUID's last part among them, and names and dates do not.
func isRandom(text string) bool {
	stretches := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(stretches, func(s string) bool {
		return len(s) >= 20 || len(s) >= 12 && strings.ContainsAny(s, "0123456789")
	})
}

// FromAnswer removes whole keys and leaves all else as it is.
func (s Secrets) FromAnswer(text string) string {
	for i, secret := range s.strong {
		text = strings.ReplaceAll(text, secret, s.marks[i])
	}
	return text
}

// Settled is how much of a growing text can be shown: all but an end that may become a key.
func (s Secrets) Settled(text string) int {
	end := len(text)
	for _, secret := range s.strong {
		from := max(0, len(text)-len(secret)+1)
		if whole := strings.LastIndex(text, secret); whole >= 0 {
			from = max(from, whole+len(secret))
		}
		for i := from; i < end; i++ {
			if text[i] == secret[0] && strings.HasPrefix(secret, text[i:]) {
				end = i
			}
		}
	}
	return end
}

// FromError also removes each word that shows part of a key: cut short, masked or escaped.
func (s Secrets) FromError(text string) string {
	text = s.FromAnswer(text)
	var out strings.Builder
	for text != "" {
		end := strings.IndexAny(text, " \t\r\n\"'`<>()[]{},;:=&?/")
		if end < 0 {
			end = len(text)
		}
		word := text[:max(end, 1)]
		text = text[len(word):]
		if slices.ContainsFunc(s.all, func(secret string) bool { return shows(word, secret) }) {
			word = redacted
		}
		out.WriteString(word)
	}
	return out.String()
}

func shows(word, secret string) bool {
	word = strings.TrimRight(word, ".")
	masked := strings.Contains(word, "*") || strings.Contains(word, "..") || strings.Contains(word, "…")
	if word == secret || masked && strings.HasSuffix(word, secret[len(secret)-4:]) {
		return true
	}
	if len(word) <= 10 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
		return false // plain words also occur in stand-ins such as sk-no-key-required
	}
	for i := 0; i+partOfKey <= len(word); i++ {
		if strings.Contains(secret, word[i:i+partOfKey]) {
			return true
		}
	}
	return false
}
