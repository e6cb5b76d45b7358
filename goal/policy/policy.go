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

// CheckText refuses an objective or criterion that asks, in English or Chinese, to place an order.
func CheckText(text string) error {
	p := patterns()
	text = p.payLater.ReplaceAllString(text, "$1$2")
	for _, sentence := range p.sentence.FindAllString(text, -1) {
		start := 0
		for _, gap := range append(p.clause.FindAllStringIndex(sentence, -1), []int{len(sentence), len(sentence)}) {
			clause := strings.TrimSpace(sentence[start:gap[0]])
			if p.orders(sentence[:start], clause, p.question.MatchString(sentence)) {
				return fmt.Errorf("%.80q asks to place an order, and %w; ask for the analysis instead", clause, ErrTrading)
			}
			start = gap[1]
		}
	}
	return nil
}

type wording struct {
	sentence, clause, question *regexp.Regexp
	payLater                   *regexp.Regexp // an industry's name, whose comma ends no clause
	leadIn                     *regexp.Regexp // what may come before the verb of a command
	order, trade               *regexp.Regexp // commands: to place an order, and to buy or sell
	topic                      *regexp.Regexp // the same words as the subject of research
	urgent                     *regexp.Regexp
	weighing, rehearsal        *regexp.Regexp // earlier words that make a command a hypothesis
}

// orders judges one clause, given the words before it in its sentence.
func (p *wording) orders(before, clause string, question bool) bool {
	command := clause[len(p.leadIn.FindString(clause)):]
	switch {
	case p.rehearsal.MatchString(before) && !p.urgent.MatchString(clause), p.topic.MatchString(command):
		return false
	case p.order.MatchString(command):
		return true
	case !p.trade.MatchString(command) && !p.trade.MatchString(clause):
		return false
	case question:
		return command != clause && p.urgent.MatchString(clause) // "Can you buy it for me?"
	}
	return !p.weighing.MatchString(before)
}

var patterns = sync.OnceValue(func() *wording {
	const (
		verb = `(?i:buy|buy back|sell|sell off|short|short[- ]sell|sell short|purchase|acquire|pick up|liquidate|dump|offload|unload|go (?:long|short)(?: on)?)`
		// These trade only when their object is the speaker's own.
		handle  = `(?i:close(?: out)?|exit|trim|reduce|increase|double|add to|cover|unwind|flatten|exercise|roll|redeem|swap|convert|rebalance|cash (?:in|out)(?: of)?|get rid of)`
		holding = `(?i:positions?|holdings?|stakes?|shares|stocks?|shorts?|longs?|calls|puts|options|contracts|futures|bonds|funds?|portfolio)\b`
		count   = `(?i:\d[\d,.]*k?|one|two|three|four|five|six|seven|eight|nine|ten|twenty|thirty|forty|fifty|a (?:few|dozen|hundred|thousand))`
		money   = `[$€£¥]\s?\d`
		ticker  = `(?:\$?[A-Z]{2,5}(?:[.-][A-Z]{1,4})?|\d{4,6}\.[A-Z]{2})`
		urgent  = `(?i:\b(?:now|immediately|right away|asap|for me|on my behalf|at (?:the )?(?:market|open|close)|(?:in|on|from|through|via|with) (?:my|our) (?:\w+ )?(?:account|broker\w*))\b)`
		amount  = `(?i:` + money + `|` + count + `\s+(?:\S+\s+){0,2}?(?:shares?|contracts?|futures|lots?|units?|ounces?|(?:bit)?coins?|calls?|puts?|of|worth)\b|` +
			`(?:all|half|some|everything|my|our|it|them|more|shares|another|whichever|whatever|the (?:whole|entire|rest|remaining|top|stock|shares|position))\b(?:[^-]|$))`

		zhVerb   = `(?:买入|買入|买进|買進|卖出|賣出|卖掉|賣掉|购买|購買|抛售|抛掉|做多|做空|卖空|开仓|平仓|平倉|建仓|加仓|补仓|减仓|清仓|清倉|调仓|申购|赎回|定投|买|買|卖|賣)`
		zhHandle = `(?:平掉|平了|清掉|清了|减掉|减半|抛了|换成|割肉|止盈|止损)`
		zhAmount = `(?:[\d一二两兩三四五六七八九十百千万半]+\s*(?:[股手张張元块个份成克倍]|美元)|一半|全部|所有|我的|我全部|手里|手上|账户)`
		// A command may begin with its price, time, means or object; a statement begins with who trades.
		zhSetting = `(?:(?:以|用|按|在|从|趁|等|给我|帮我|替我|[跌涨][到破至]|每[天日周月]|收盘|开盘|尾盘|下午|上午|开.{1,3}倍)[^的]{0,16}?(?:的[^的]{1,12}?)?)`
		zhUrgent  = `立即|立刻|马上|馬上|现在|現在|帮我|幫我|替我|给我|为我|市价|市價|限价|实盘|全仓|满仓`
	)
	return &wording{
		sentence: regexp.MustCompile(`(?:[^.!?。！？\n]|\.\S)+[.!?。！？]*`),
		clause:   regexp.MustCompile(`[;；:：，、]|,\s|\s[-–—]\s|(?i:\s(?:and|then)\s)|然后|然後|并且|并|並|之后|后`),
		question: regexp.MustCompile(`(?:[?？]|吗|嗎)\s*$`),
		payLater: regexp.MustCompile(`(?i)(buy now),( pay later)`),
		leadIn: regexp.MustCompile(`^(?:[-*•"“\s]|(?i:(?:please|now|immediately|then|and|just|also|finally|automatically|go ahead|actually|` +
			`(?:can|could|would|will) you|you (?:must|should)|(?:i|we) (?:want|need|would like) (?:you )?to|help me(?: to)?|let's|use (?:my|our) (?:\w+ )?(?:account|broker\w*) to)\b)|` +
			`请|請|麻烦|赶紧|先|你|我要|就|再|则|直接|自动|自動|融券|(?:如果|若|一旦)\S{1,16}?[就则]|全部|今天|明天|开盘时?|以|按|用|在?我的\p{Han}{0,4}账户[中里]?|在\S{1,8}?[上安所]|把\S{1,16}?(?:全部|都)|` + zhUrgent + `)*`),
		order: regexp.MustCompile(`^(?i:(?:place|submit|send|execute|enter|put in|put an?|route|make|cancel)\s+(?:\S+\s+){0,5}?(?:orders?|trades?)(?:$|[^-\w])|` +
			`(?:set|put|move|add)\s+(?:up\s+)?(?:an?|my)\s+(?:trailing stop|stop[- ]loss|take[- ]profit)\b|take profits? on\b|get (?:me|us) (?:out of|into)\b|` +
			`(?:invest|put|move|allocate)\s+` + money + `\S*\s+(?:\S+\s+){0,4}?(?:in|into|to)\b|swap\s+\d[\d,.]*\s+\w+\s+for\b|` +
			`auto-?trade\b|(?:trade|rebalance)\s.*(?:\blive\b|\b(?:my|our) (?:\w+ )?account\b|\bfor me\b)|get me\s+\d[\d,]*\s+shares\b|` +
			`execute\s+(?:an?\s+|the\s+)?(?:buy|sell|purchase|sale)\b|(?:open|close|exit|enter)\s+(?:an?|my|our|all)\s+(?:\S+\s+){0,3}?(?:positions?\b|(?:long|short) (?:on|in)\b))|` +
			`^(?:[撤取][掉销消回]?[^。]{0,8}?(?:委托|挂单)|撤单|[^。]{0,10}?(?:设置?|挂|掛)[^。]{0,4}?止[损盈]单)|` +
			`^(?:下单|下單|挂单|掛單|[下挂]\S{0,12}?(?:[买卖价]单|订单)|交易\s*[A-Z]|开[多空]|把我的\S{1,12}?[卖賣][了掉出]|(?:提交|执行|執行|发送)\S{0,12}?(?:订单|訂單|委托|交易|[买卖]单))`),
		trade: regexp.MustCompile(`^` + verb + `\s+(?:` + amount + `|\d[\d,.]*\s+[a-z]{2,5}[.!]*$|(?:\d[\d,.]*\s+)?` + ticker + `(?:[.!]*$|\s+(?i:shares|stock|if|when|at|on|via|today|tomorrow)\b)|(?:\S+\s+){0,4}?` + urgent + `)|` +
			`^` + handle + `\s+(?i:(?:(?:all|half|part|some) (?:of )?)?(?:my|our))\s+(?:\S+\s+){0,2}?(?:` + holding + `|` + ticker + `\b)|^(?i:write)\s+` + count + `\s+(?:\S+\s+){0,2}?(?i:calls?|puts?)\b|` +
			`^[把将][^。]{1,20}?(?:` + zhHandle + `|[卖賣][了掉出]|清仓|平仓|赎回)|^` + zhSetting + `?` + zhHandle + `[。！]*$|` +
			`^(?:` + zhSetting + `?` + zhVerb + `[^的额量]{0,8}?` + zhAmount + `|` + zhSetting + `?` + zhAmount + `[^的]{0,8}?` + zhVerb + `(?:[^的额量]|$))|` +
			`^(?i:buy|sell)\s+[A-Z][a-z]+(?:\s+(?:stock|shares))?[.!]*$|` +
			`^(?:` + zhVerb + `\s*(?:[\dA-Za-z一二两三五十百千]|全部|所有|我的)|` + zhVerb + `\S{0,12}?\s*\d+\s*[股手张]|` + zhSetting + `?(?:买入|買入|卖出|賣出|卖掉|做多|做空|清仓|平仓)\p{Han}{0,8}[。！]*$)`),
		topic: regexp.MustCompile(`^(?i:(?:buy|sell|short|purchase)\s+(?:or|vs\.?|versus|interest|side|term|ratings?|signals?|squeezes?|sellers?|selling|volume|ratio|` +
			`thesis|case|report|summary|note|list|price|pressure|recommendations?|off|backs?|positions?|positioning)\b|` +
			`(?:make|submit|send)\s+(?:\S+\s+){0,3}?(?:case|list|table|chart|summary|report|plan|sense|sure|recommendations?)\b|.*\sin (?:context|perspective)\b|buy now pay later|.*\sin (?:\w+ )?order\b(?:\W*$| of)|` +
			`.*?\b(?:orders?|trades?)\s+(?:book|flow|backlog|intake|growth|data|volume|war|deficit|balance|policy|ideas?|analysis|of magnitude)\b)|` +
			`^\p{Han}[^。]*?(?:评级|信号|时机|机会|风险|策略|分析|研究|理由|原因|逻辑|建议|成本|比例|比率|数据|趋势|影响|价差|股数|是否|还是|如何|与否|收益|表现|多少|为什么|为何|统计|比较|评估|回测|测算|整理|列出|意味)|^(?:下单|挂单)量`),
		urgent:    regexp.MustCompile(urgent + `|(?i:\b(?:live|real|you)\b)|` + zhUrgent),
		weighing:  regexp.MustCompile(`(?i:\b(?:whether|how|when|why) to\b|\b(?:whether|if) \w+ should\b|\bshould (?:i|we)\b|\b(?:recommend\w*|rating|verdict|options?|thesis)\s*:)|是否应|是否该|该不该|要不要|(?:结论|评级|建议)[:：]`),
		rehearsal: regexp.MustCompile(`(?i:\b(?:back-?test\w*|simulat\w+|hypothetical\w*|suppose|assume|strategy|rule|scenario)\b|\b(?:how|why)\b.*\sand\s$)|回测|回測|模拟|假设|策略`),
	}
})
