package model

import (
	_ "embed"
	"fmt"
	"strings"

	"swarm/swarm"
)

//go:generate go test -run TestCatalogIsCurrent -update

// catalog has a line for each model that catwalk lists for a built-in provider.
// It is searched as it is, so a run pays only for the models that it names.
//
//go:embed catalog.txt
var catalog string

const (
	defaultContext = 128_000
	catalogColumns = "%d %t %g %g %g %g\n" // context, reasons, then the tariff; a negative one is unknown
)

// tariff is in dollars per million tokens.
type tariff struct{ input, output, cacheRead, cacheWrite float64 }

func (t *tariff) worst() *swarm.Price {
	if t == nil {
		return nil
	}
	return &swarm.Price{Input: max(t.input, t.cacheRead, t.cacheWrite), Output: t.output}
}

type facts struct {
	context int
	reasons bool
	tariff  *tariff
}

// lookUp takes a dated snapshot that is not listed for its model.
func lookUp(provider, name string) facts {
	for _, name := range []string{name, undated(name)} {
		if _, line, ok := strings.Cut(catalog, "\n"+provider+"/"+name+" "); ok {
			line = line[:strings.IndexByte(line, '\n')+1]
			f, t := facts{}, tariff{}
			if _, err := fmt.Sscanf(line, catalogColumns, &f.context, &f.reasons, &t.input, &t.output, &t.cacheRead, &t.cacheWrite); err != nil {
				break
			}
			if t.input >= 0 {
				f.tariff = &t
			}
			return f
		}
	}
	return facts{context: defaultContext}
}

// undated drops a final -20250929 or -2025-09-29.
func undated(name string) string {
	if i := strings.LastIndex(name, "-20"); i > 0 {
		if date := strings.ReplaceAll(name[i:], "-", ""); len(date) == 8 && strings.Trim(date, "0123456789") == "" {
			return name[:i]
		}
	}
	return name
}
