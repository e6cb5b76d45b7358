package policy

import (
	"regexp"
	"strings"
	"sync"
)

// An English command is a verb at the head of its clause, and an object. The more else
// a verb can mean, the more plainly its object must be something that is traded.
type englishGrammar struct {
	leadIn *regexp.Regexp // what may stand before the verb
	verb   *regexp.Regexp // groups: one that only trades, that mostly does, that alters a holding, that gets an amount; then the rest
	part   *regexp.Regexp // "half of", before an object
	end    *regexp.Regexp // of the object, whose last word then says what it is: "NVDA shares", but "NVDA thesis"

	asset, name, lot, sized, owned, holding *regexp.Regexp // kinds of object
	jargon                                  *regexp.Regexp // makes a noun of the verb before it: "buy side"

	dealing *regexp.Regexp // says when, where or for whom to deal
	onPaper *regexp.Regexp // offers a choice, or acts on a document
	order   *regexp.Regexp // speaks of the order itself
}

// commands judges one clause. A heading, as in "Buy Nvidia: the case", must name an order to be one.
func (g *englishGrammar) commands(clause string, heading bool) bool {
	command := clause[len(g.leadIn.FindString(clause)):]
	if g.onPaper.MatchString(command) {
		return false
	} else if g.order.MatchString(command) {
		return true
	}
	parts := g.verb.FindStringSubmatch(command)
	if parts == nil || heading || g.jargon.MatchString(parts[5]) {
		return false
	}
	phrase := strings.TrimSpace(g.end.Split(parts[5], 2)[0])
	object, _, _ := strings.Cut(g.part.ReplaceAllString(phrase, ""), " of ")
	owned, dealing := g.owned.MatchString(phrase), g.dealing.MatchString(clause)
	asset, name := g.asset.MatchString(object) || g.holding.MatchString(object), g.name.MatchString(object)
	sized, lot := g.sized.MatchString(phrase), g.lot.MatchString(object)
	switch {
	case parts[1] != "":
		unknown := !strings.Contains(object, " ") && !strings.HasSuffix(object, "s") // as a name in lower case is
		return sized || lot || asset || name || dealing && unknown
	case parts[2] != "":
		return sized || (asset || name) && (owned || dealing || lot)
	case parts[3] != "":
		return owned && g.holding.MatchString(object) || sized && !strings.ContainsAny(phrase, "$€£¥")
	}
	return sized
}

var english = sync.OnceValue(func() *englishGrammar {
	const (
		trades = `buy(?: back)?|sell(?: off| short)?|short[- ]sell|go (?:long|short)(?: on)?|liquidate|load up on|take profits? (?:on|in)|` +
			`cash (?:in|out)(?: of)?|get (?:me|us) out of`
		mostly = `short|purchase|acquire|accumulate|offload|unload|unwind|redeem|invest(?: in)?|dca(?: into)?|bid(?: \S+ for)?|trade`
		alters = `close(?: out)?|exit|trim|cut|reduce|increase|double|halve|add to|flatten|exercise|roll(?: over)?|rebalance|dump|ditch|` +
			`get (?:rid|out) of|scale (?:into|out of)`
		gets = `add|put|move|get (?:me|us)|pick up|grab|order|swap`

		count  = `(?:\d[\d,.]*k?|one|two|three|four|five|six|seven|eight|nine|ten|twenty|fifty|a (?:few|dozen|hundred|thousand))`
		coin   = `(?:bitcoins?|btc|ethereum|ether|eth|solana|sol|doge|dogecoin|xrp|usd[ct]|crypto)`
		ticker = `(?-i:\$?[A-Z]{2,5}(?:[.-][A-Z]{1,4})?|\d{4,6}\.[A-Z]{2})`
		option = `(?:(?:covered|naked|secured|` + ticker + `)(?: \S+)? (?:calls?|puts?)(?: options?)?)`
		venue  = `(?:broker\w*|robinhood|schwab|fidelity|ibkr|alpaca|binance|coinbase|kraken|(?:my|our) (?:\w+ )?(?:account|wallet|ira))`
		kind   = `(?:market|limit|stop|stop[- ]loss|stop[- ]limit|bracket|buy|sell|open|pending|live|real|pairs?|gtc|` + ticker + `)`
		some   = `(?:(?:an?|the|my|our|all|this|that|these|those|` + count + `) )*`
		over   = `(?:$| (?:for|to|at|on|with|through|via|if|when|now|today|tomorrow|before|automatically)\b)`
	)
	compile := func(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }
	return &englishGrammar{
		leadIn: compile(`^(?:[-*•\s]|(?:please|pls|kindly|ok|now|immediately|then|and|just|also|finally|automatically|go ahead|actually|let'?s|` +
			`(?:can|could|would|will) you|you (?:must|should)|(?:(?:i|we)(?:'d)? (?:would )?)?(?:want|need|like) (?:you )?to|help me(?: to)?|` +
			`use (?:my|our|the) (?:\w+ ){1,2}to)\b)*`),
		verb: compile(`^(?:(` + trades + `)|(` + mostly + `)|(` + alters + `)|(` + gets + `))(\s.*|$)`),
		part: compile(`^(?:all|half|some|most|part|more|the rest|a (?:third|quarter)|\d+%) of `),
		end: compile(`\s(?:at|in|into|on|to|for|from|with|by|via|through|using|if|when|once|while|before|after|over|under|above|below|until|as|` +
			`out|now|today|tonight|tomorrow|immediately|asap|right|please|each|every|daily|weekly|monthly|this|next|a (?:day|week|month))\b`),

		asset: compile(`\b(?:stock|gold|silver|oil|etfs?|funds?|calls|puts|options|contracts?|treasuries|names|` + coin + `)$|^(?:it|them|some|more|half|all|everything)$`),
		name:  regexp.MustCompile(`(?:^|\s)\$?(?:[A-Z][\w&.-]*|\d{4,6}\.[A-Z]{2})$`),
		lot:   compile(`^(?:\d[\d,.]*|more) (?:\w{1,5}|(?-i:[A-Z]).*)$`),
		sized: compile(`^(?:another |about )?(?:[$€£¥]\d[\d,.]*[km]?(?:$| (?:of|worth)\b)|` +
			count + ` (?:\S+ ){0,2}?(?:shares?(?:$| of )|(?:contracts?|lots?) of ` + ticker + `$|(?:futures|` + coin + `|` + option + `)$))`),
		owned: compile(`\b(?:my|our)\b|^(?:all|the (?:whole|entire))\b`),
		holding: compile(`\b(?:positions?|holdings?|stakes?|shares|stocks|(?-i:[A-Z]\S*) stock|shorts?|longs?|hedges?|futures|bonds?|portfolio|ira|401\(?k\)?|` +
			`my exposure|puts|` + coin + `|` + option + `)$`),
		jargon: compile(`^\s(?:interest|side|term|ratings?|signals?|squeezes?|sellers?|selling|volume|ratio|float|thesis|case|list|price|` +
			`pressure|recommendations?|orders?|zones?|points?|levels?|offs?|positions?)\b`),

		dealing: compile(`\b(?:now|today|tomorrow|immediately|right away|asap|for me|on my behalf|at (?:the )?(?:market|open|close)|` + venue + `)\b`),
		onPaper: compile(`\b(?:or|vs|versus)\s+(?:[^ab]|[ab][^bet])|\b(?:in|into|to|from|as) (?:\w+ ){0,2}(?:table|report|chart|list|watchlist|spreadsheet|file|csv|memo|model|analysis|comparison|context|order)\b`),
		order: compile(`^(?:(?:place|submit|send|execute|enter|put in|route|make|cancel|fire off) ` + some + `(?:` + kind + ` )*(?:orders?|trades?|buy|sell|stop)` + over + `|` +
			`(?:set|put|place|move|add) (?:up )?(?:an?|my) (?:trailing stop|stop[- ]loss|take[- ]profit)(?: order\b|.* my )|` +
			`(?:open|enter) an? (?:\S+ ){0,2}?(?:long|short)(?: position)? (?:on|in)\b|cover (?:my|our) (?:\S+ )?shorts?\b|` +
			`write ` + count + ` ` + option + `\b|convert (?:all )?(?:my|` + count + `) ` + coin + `\b|move everything in my\b.*\binto\b|` +
			`auto-?trade\b|(?:trade|deploy|run)\b.* real money$|(?:trade|rebalance) (?:.* (?:on|in) )?` + venue + `(?: |$)|` +
			// A criterion says what is to have been done.
			count + ` shares (?:of \S+ )?(?:are|have been) (?:bought|sold)\b)`),
	}
})
