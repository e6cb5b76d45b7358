package policy

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A Chinese verb has no imperative form, and its price, time and object may all come first.
// So a command is a verb of trading with no subject before it, that does not describe a noun after it.
type chineseGrammar struct {
	verb     *regexp.Regexp // groups: what precedes it, one that only trades, an everyday one, what follows
	study    *regexp.Regexp // makes the clause one of research, or about what others did
	setting  *regexp.Regexp // all that precedes the verb, where that is no subject
	noun     *regexp.Regexp // follows a verb that is not the clause's own
	concrete *regexp.Regexp // a size, or the speaker's own holdings
	urged    *regexp.Regexp
}

// longestName is in characters. More than that after a bare verb is a topic, and not a thing to buy.
const longestName = 6

func isHan(r rune) bool { return unicode.Is(unicode.Han, r) }

func (g *chineseGrammar) commands(clause string) bool {
	parts := g.verb.FindStringSubmatch(clause)
	if parts == nil || g.study.MatchString(clause) {
		return false
	}
	before, trades, after := parts[1], parts[2] != "", parts[4]
	if !g.setting.MatchString(before) || g.noun.MatchString(after) {
		return false
	}
	if g.concrete.MatchString(clause) {
		return true
	}
	return trades && !strings.Contains(strings.ReplaceAll(after, "我的", ""), "的") && (g.urged.MatchString(before) || utf8.RuneCountInString(after) <= longestName)
}

var chinese = sync.OnceValue(func() *chineseGrammar {
	const (
		trades = `[买買][入进進]|[卖賣][出掉空]|做[多空]|[开開平建加补補减減清调調][仓倉]|申[购購]|[赎贖]回|定投|[抛拋][售掉了]|平掉|割肉|止[盈损損]|抄底|梭哈|` +
			`[下挂掛撤][单單]|[开開][多空]|[实實][盘盤]交易|` +
			`(?:[下挂掛撤开開设設]|提交|[执執]行|[发發]送|取消)[^的]{0,10}?(?:的.{0,2}?)?(?:[买買卖賣价價多空损損盈][单單]|委[托託]|[这這][笔筆]交易|交易$)|[买買卖賣][单單]撤`
		everyday = `[购購]?[买買]|[卖賣]|入手|[增减減]持|[减減清出]掉|[换換]成|投[进進入]|[给給]我[来來]`
		size     = `[\d一二两兩三四五六七八九十百千万萬半]\s*(?:[股手张張元块塊成]|美元|倍[杠槓]|[万萬]$|[个個].{0,3}[币幣])`
		urged    = `[请請]|麻[烦煩]|[帮幫替给給为為]我|我[要想]|立[即刻]|[马馬]上|[赶趕][紧緊]|[现現]在|直接|自[动動]|[市限现現][价價]|[实實][盘盤]|[全满滿][仓倉]`
	)
	return &chineseGrammar{
		verb: regexp.MustCompile(`^(.*?)(?:(` + trades + `)|(` + everyday + `))(.*)$`),
		study: regexp.MustCompile(`分析|研究|[检檢][验驗]|[评評][估级級价價]|[统統][计計]|[计計估]算|比[较較]|[对對]比|解[释釋读讀]|[说說]明|[总總][结結]|整理|梳理|[汇匯][总總]|列出|找出|[给給]出|` +
			`判[断斷]|看看|[查写寫]|[复復][盘盤]|[报報]告|建[议議]|是否|值得|[适適]合|可以|[应應][该該]|不要|[别別]|禁止|或|、|[与與]|` +
			`[资資]金[净淨流]|北向|南向|外[资資]|机构|機構|主力|股[东東]|高管|央行|[散用客][户戶]|公司|去年|[亿億]|表格`),
		setting: regexp.MustCompile(`^[-*•\s]*(?:` + urged + `|[先你就再则則各都]|全部|重新|融[券资資]|[顶頂]格|` +
			`(?:[以用按在从從趁等把将將去给給每]|如果|若|一旦|[跌涨漲][到破至]|[今明][天晚早]|[上下]午|[开開收尾][盘盤]|[开開].{1,3}倍).*)*$`),
		noun: regexp.MustCompile(`^(?:[方家盘盤点點量额額价價位潮权權率者法后後前和式止]|[过過了].)|` +
			`(?:[时時][机機点點]|[机機][会會制构構]|[风風][险險]|信[号號]|[数數][据據]|比[例率]|成本|理由|原因|[逻邏][辑輯]|[趋趨][势勢]|影[响響]|收益|效果|表[现現]|` +
			`情[绪緒况況]|[余餘金][额額]|方[向法式案]|流程|[记記][录錄]|[计計][划劃]|技巧|[条條]件|[费費]用?|功能|接口|模[块塊]|系[统統]|指[标標]|排[名行]|名[单單]|[区區][间間])`),
		concrete: regexp.MustCompile(size + `|一半|[顶頂]格|我的?(?:全部|所有)|我的.*(?:[卖賣]了|全[换換])|手[里裡上]|[账賬帳][户戶]|[仓倉]位|持[仓倉]|全部出掉`),
		urged:    regexp.MustCompile(urged + `|我的`),
	}
})
