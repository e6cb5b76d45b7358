package figures

import (
	"slices"
	"strings"
	"sync"
)

// Measures that the rules name.
const (
	revenue   = "revenue"
	lastPrice = "price"
)

// measure is something that is reported under several names.
type measure struct {
	name     string
	isRate   bool   // it is given in percent
	formulas string // by which it follows from others, parted by commas
	phrases  string // parted by commas; the name is one too. A vague phrase stands under each measure that it may mean.
}

// parts lists the measures and the operators of m's formulas.
func (m measure) parts() []string {
	return strings.FieldsFunc(m.formulas, func(r rune) bool { return r == ' ' || r == ',' })
}

func measures() []measure {
	const (
		profit = ",profit,income,earnings,loss of,利润,盈利,亏损"
		margin = ",margin,profitability,利润率"
		flow   = ",cash flow,现金流"
	)
	return []measure{
		{revenue, false, "", "rev,sales,net sales,top line,turnover,营收,收入,营业额,销售额"},
		{"cost_of_revenue", false, "revenue - gross_profit", "cost of sales,cost of goods,cost of goods sold,cogs,营业成本,销售成本"},
		{"gross_profit", false, "revenue - cost_of_revenue", "gross margin,毛利,毛利润" + profit},
		{"research", false, "", "r&d,research and development,研发"},
		{"sga", false, "", "sg&a,selling general and administrative,administrative,管理费用,销售费用,行政"},
		{"operating_expenses", false, "gross_profit - operating_income,research + sga", "opex,operating costs,营业费用,运营费用,经营费用,期间费用"},
		{"operating_income", false, "", "op inc,op income,op profit,operating profit,operating loss,operating earnings,income from operations,ebit,营业利润,经营利润,营业亏损,经营亏损" + profit},
		{"ebitda", false, "operating_income + depreciation", ""},
		{"interest_expense", false, "", "interest cost,interest bill,利息"},
		{"pretax_income", false, "", "pretax,pre tax,pretax profit,pre tax profit,pre tax income,before tax,税前利润,利润总额" + profit},
		{"income_tax", false, "", "tax,taxes,所得税"},
		{"net_income", false, "", "net profit,net loss,net earnings,bottom line,earned,after tax,净利,净利润,净亏损,净收益,纯利" + profit},
		{"eps", false, "net_income / share_count", "earnings per share,per share,a share,per diluted share,earnings,earned,每股收益,每股盈利,每股亏损,每股"},
		{"share_count", false, "", "diluted shares,shares outstanding,outstanding shares,股本,股数"},
		{"cash", false, "cash + investments", "of cash,liquidity,现金,货币资金"},
		{"investments", false, "", "marketable securities,短期投资,有价证券"},
		{"receivables", false, "", "应收"},
		{"inventory", false, "", "inventories,存货,库存"},
		{"current_assets", false, "", "流动资产"},
		{"property", false, "", "pp&e,fixed assets,固定资产"},
		{"goodwill", false, "", "商誉"},
		{"assets", false, "", "balance sheet,资产"},
		{"payables", false, "", "应付"},
		{"current_liabilities", false, "", "流动负债"},
		{"debt", false, "", "borrowings,债务,借款,负债"},
		{"liabilities", false, "assets - equity", "负债"},
		{"equity", false, "assets - liabilities", "book value,net assets,权益,净资产"},
		{"operating_cash_flow", false, "", "of cash,operating cash,cash from operations,cash flow from operations,operating activities,ocf,经营现金流,经营性现金流,经营活动现金流,经营活动产生的现金流,经营活动产生的现金流量净额" + flow},
		{"capex", false, "", "capital expenditure,capital spending,资本开支,资本支出,资本性支出"},
		{"free_cash_flow", false, "operating_cash_flow - capex", "of cash,fcf,free cash,自由现金流" + flow},
		{"investing_cash_flow", false, "", "investing,投资活动,投资现金流" + flow},
		{"financing_cash_flow", false, "", "financing,筹资,融资活动" + flow},
		{"depreciation", false, "", "d&a,amortization,amortisation,折旧"},
		{"stock_compensation", false, "", "share based compensation,stock based compensation,share based pay,stock based pay,sbc,stock comp,股权激励,股份支付"},
		{"dividends", false, "", "分红,股息,股利,派息"},
		{"buybacks", false, "", "repurchases,repurchased,bought back,回购"},
		{"distributions", false, "dividends + buybacks", "shareholder returns,capital returns,to shareholders,股东回报,回馈股东,返还股东"},
		{"net_debt", false, "debt - cash", "net cash,净负债,净债务,净现金"},
		{"working_capital", false, "current_assets - current_liabilities", "营运资本,营运资金"},
		{"market_cap", false, "price * share_count", "market value,market capitalization,market capitalisation,市值"},
		{"book_per_share", false, "equity / share_count", "book value per share,每股净资产"},

		{"gross_margin", true, "gross_profit / revenue", "gm,gross profit margin,毛利率" + margin},
		{"operating_margin", true, "operating_income / revenue", "op margin,operating profit margin,ebit margin,营业利润率,经营利润率" + margin},
		{"net_margin", true, "net_income / revenue", "net profit margin,net income margin,净利率,净利润率" + margin},
		{"other_margin", true, "", margin},
		{"tax_rate", true, "income_tax / pretax_income", "税率"},
		{"roe", true, "net_income / equity", "return on equity,净资产收益率,股本回报率,权益回报率"},
		{"roa", true, "net_income / assets", "return on assets,资产收益率,资产回报率"},
		{"payout", true, "dividends / net_income,distributions / net_income,distributions / free_cash_flow", "派息率,分红率,股利支付率"},
		{"cash_conversion", true, "operating_cash_flow / net_income,free_cash_flow / net_income", "现金转化率,净现比"},
		{"leverage", true, "debt / equity,liabilities / equity,liabilities / assets,debt / assets,assets / equity,net_debt / ebitda", "gearing,debt to equity,debt ratio,负债率,资产负债率,杠杆,产权比率"},
		{"earnings_yield", true, "eps / price", "盈利收益率"},
		{"dividend_yield", true, "dividends / price,dividends / market_cap", "股息率"},
		{"current_ratio", false, "current_assets / current_liabilities", "流动比率"},
		{"interest_cover", false, "operating_income / interest_expense", "interest coverage,利息保障,利息覆盖"},
		{"asset_turnover", false, "revenue / assets", "资产周转率"},
		{"pe", false, "price / eps,market_cap / net_income", "p/e,price to earnings,earnings multiple,earnings,市盈率"},
		{"pb", false, "market_cap / equity", "p/b,price to book,市净率"},
		{"price_to_sales", false, "market_cap / revenue", "市销率"},

		{lastPrice, false, "", "px,close,closed,closing,股价,收盘,价格,现价"},
		{"moving_average", false, "", "sma,ma,dma,day average,day mean,week average,middle band,均线,日均线,日线,年线,中轨"},
		{"ema", false, "", "exponential,exponential moving average,moving average,day average,指数均线,指数移动平均,均线,日均线"},
		{"rsi", false, "", "relative strength,相对强弱"},
		{"macd", false, "", "dif"},
		{"macd_signal", false, "", "signal,dea,信号线"},
		{"macd_histogram", false, "", "histogram,macd柱,柱"},
		{"bollinger_upper", false, "", "upper band,upper bollinger,upper,bollinger,band,上轨,布林上轨,布林带上轨,布林"},
		{"bollinger_lower", false, "", "lower band,lower bollinger,bollinger,band,下轨,布林下轨,布林带下轨,布林"},
		{"atr", false, "", "true range,average true range,真实波幅,真实波动"},
		{"sharpe", false, "", "risk adjusted,夏普"},
		{"sortino", false, "", "索提诺"},
		{"calmar", false, "return / drawdown", "卡玛"},
		{"beta", false, "", "贝塔"},
		{"correlation", false, "", "相关系数"},
		{"turnover", true, "", "换手"},
		{"return", true, "", "returned,cagr,收益,回报"},
		{"volatility", true, "", "vol,volatile,波动"},
		{"drawdown", true, "", "dd,mdd,peak to trough,回撤"},
		{"value_at_risk", true, "", "var,在险价值,风险价值"},
		{"win_rate", true, "", "hit rate,胜率"},
	}
}

// phrase is a run of words that names measures, or that has the same meaning as a word.
type phrase struct {
	words    []string
	measures []string
	word     string
}

type glossary struct {
	phrases  map[string][]*phrase // by their first word, longest first
	measures map[string]measure
	idle     map[string]bool // words that name nothing
}

var vocabulary = sync.OnceValue(func() *glossary {
	g := &glossary{map[string][]*phrase{}, map[string]measure{}, map[string]bool{}}
	add := func(text string) *phrase {
		words := wordsOf(text)
		list := g.phrases[words[0]]
		if i := slices.IndexFunc(list, func(p *phrase) bool { return slices.Equal(p.words, words) }); i >= 0 {
			return list[i]
		}
		p := &phrase{words: words}
		list = append(list, p)
		slices.SortStableFunc(list, func(a, b *phrase) int { return len(b.words) - len(a.words) })
		g.phrases[words[0]] = list
		return p
	}
	isComma := func(r rune) bool { return r == ',' }
	for _, m := range measures() {
		g.measures[m.name] = m
		for text := range strings.FieldsFuncSeq(m.name+","+m.phrases, isComma) {
			p := add(text)
			p.measures = append(p.measures, m.name)
		}
	}
	for word, texts := range map[string]string{
		"benchmark": "benchmark,buy and hold,holding,passive,买入持有,买入并持有,基准", "strategy": "strategy,策略", "total": "total,合计,总计",
		"": "答案,结果", "stock": "stock,shares", "annual": "annual,annualized,annualised,年化",
		"growth": "growth,yoy,change,增减,增速", "basic": "基本", "dilute": "摊薄,稀释",
		"cost": "成本,费用,费率,fees,expenses", "staff": "staff,employees,headcount,workforce,employs,员工",
	} {
		for text := range strings.SplitSeq(texts, ",") {
			add(text).word = word
		}
	}
	for text, cue := range lexicon() {
		if text[0] >= 0x80 && wordsOf(text) != nil && !cue.has(cOther) {
			add(text)
		} else if !cue.has(cOther) {
			g.idle[singular(text)] = true
		}
	}
	for _, word := range wordsOf(idleWords) {
		g.idle[word] = true
	}
	return g
})

const idleWords = `the its their this that these those has have been being for with which who there they also only just still both each per not
	more less much same other our you will can may did does into out all any than such so far ago respectively fiscal quarter quarterly yoy qoq
	million billion thousand trillion usd cny rmb hkd dollar yuan point stood stand reached reach hit made make take took company value figure derived
	answer result product equal give gives get
	的 了 为 是 在 和 与 及 或 达 其 该 这 也 仍 已 有 于 则 元 美 港 年 月 日 财 季 度 同 环 期 上 下 个 分 别 长 等`
