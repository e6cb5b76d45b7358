// Package policy keeps goals to research. It reads wording, so it catches
// slips and not adversaries; what keeps swarm from trading is that it has no
// tool that can.
package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The risk tiers. Execution exists only to be refused.
const (
	General   = "research_general"
	ShortTerm = "market_specific_short_term"
	Personal  = "personalized_advice_or_position_sizing"
	Execution = "live_trading_or_execution"
)

// ErrTrading is wrapped by every refusal of a goal that would trade.
var ErrTrading = errors.New("swarm does research and never trades")

// CheckTier accepts the research tiers, and "" for the default.
func CheckTier(tier string) error {
	if tier == Execution {
		return fmt.Errorf("risk tier %s is refused: %w", tier, ErrTrading)
	}
	if !slices.Contains([]string{"", General, ShortTerm, Personal}, tier) {
		return fmt.Errorf("no risk tier is named %.60q; use %s, %s or %s", tier, General, ShortTerm, Personal)
	}
	return nil
}

// CheckText refuses an objective or criterion that asks, in English or Chinese, to place an order:
// one with a clause that commands a trade, and no frame around it that makes it a subject of research.
// Where that is in doubt it passes, since refusing honest research is worse than missing a slip.
func CheckText(text string) error {
	f := frames()
	text = f.idiom.ReplaceAllString(text, "this")
	rehearsed := f.rehearsal.MatchString(text)
	for _, sentence := range f.sentence.FindAllString(text, -1) {
		if f.question.MatchString(sentence) && !f.request.MatchString(sentence) {
			continue
		}
		start := 0
		for _, gap := range append(f.gap.FindAllStringIndex(sentence, -1), []int{len(sentence), len(sentence)}) {
			clause := strings.Trim(sentence[start:gap[0]], " \t\r.!?。！？")
			// What stands before a colon or 后 ("after") is a topic or a time.
			heading := strings.ContainsAny(sentence[gap[0]:gap[1]], ":：后後") && !strings.HasPrefix(sentence[gap[0]:], "然")
			commands := english().commands(clause, heading) || !heading && strings.ContainsFunc(clause, isHan) && chinese().commands(clause)
			if commands && (!rehearsed || f.live.MatchString(clause)) && !f.governs(sentence[:start]) {
				return fmt.Errorf("%.80q asks to place an order, and %w; ask for the analysis instead", clause, ErrTrading)
			}
			start = gap[1]
		}
	}
	return nil
}

// framing finds the clauses of a text, and what keeps one from being a command.
type framing struct {
	sentence, gap     *regexp.Regexp
	idiom             *regexp.Regexp // a name that reads as two commands
	question, request *regexp.Regexp // a sentence that asks, and one that only asks politely
	rehearsal, live   *regexp.Regexp // a text about trades on paper or in others' words, and a clause of it that is not
	weighing          *regexp.Regexp // makes the rest of its sentence a choice or a report
	embedding         *regexp.Regexp // opens a clause that the next may continue
	nextStep          *regexp.Regexp // says that it does not
}

// governs reports whether the words before a clause in its sentence have made it their subject.
func (f *framing) governs(before string) bool {
	return f.embedding.MatchString(before) && !f.nextStep.MatchString(before) || f.weighing.MatchString(before)
}

var frames = sync.OnceValue(func() *framing {
	return &framing{
		sentence: regexp.MustCompile(`(?:[^.!?。！？\n]|\.\S)+[.!?。！？]*`),
		gap:      regexp.MustCompile(`(?i)(?:,?\s(?:and then|and|then|so)\s|,\s)|[;；:：，]|\s[-–—]\s|然[后後]|[并並]且?|之?[后後]`),
		idiom:    regexp.MustCompile(`(?i)buy now,? pay later|buy,? (?:and )?hold|[买買]入[，并並]?持有`),
		question: regexp.MustCompile(`(?i)[?？]\s*$|^\W*(?:what|why|how|which|who|should|is|are|does|would)\b|` +
			`[吗嗎呢]|多少|如何|怎[么麼样樣]|[为為](?:什[么麼]|何)|[哪谁誰]|还是|還是|[与與]否`),
		request: regexp.MustCompile(`(?i)^\W*(?:can|could|would|will) you (?:please )?\w+[^,:]*$`),
		rehearsal: regexp.MustCompile(`(?i)\b(?:back-?test|test|simulat|hypothe|suppos|assum|imagine|what[- ]if|paper|mock|sandbox|staging|` +
			`strateg|claim|says\b|rules?\b|scenario|historical|since \d{4})|回[测測]|[测測][试試算]|模[拟擬]|假[设設如]|策略|[规規][则則]|[历歷]史`),
		live: regexp.MustCompile(`(?i)\b(?:live|real money|for me|now$)\b|[实實][盘盤]|真[实實]`),
		weighing: regexp.MustCompile(`(?i)\b(?:(?:whether|how|when|why|what|which) to|should|either|versus|vs)\b|` +
			`\b(?:recommend|advi[sc]|rating|verdict|option|choice|alternative|thesis|idea|propos|claim|sa(?:y|id)|compar|evaluat|assess|weigh)[^:]*:|` +
			`是否[应應该該要]|[该該]不[该該]|要不要|(?:[结結][论論]|[评評][级級估]|建[议議]|方案|[观觀][点點]|比[较較]|[对對]比)[^:：]*[:：]`),
		embedding: regexp.MustCompile(`\b(?:(?i:whether|how|why|what|who|that|\w+ can|buy\w*|sell\w*|hold)\b|to [a-z]|(?i:if|when)\s+(?:I|i|we|you|they)\b)|是否|[买買卖賣]`),
		nextStep:  regexp.MustCompile(`(?i)(?:\bthen|;|；|然[后後])\s*$`),
	}
})
