package figures

import (
	"strings"
	"sync"
)

// cue is what the words near a figure say about it. Cues combine with |.
type cue uint64

const (
	cOpen cue = 1 << iota
	cClose
	cHigh
	cLow
	cVolume
	cAverage
	cRange
	cUp
	cDown
	cChange // a change without a direction
	cPercent
	cCompare // above, below
	cShare   // a part of a whole
	cSum
	cCompound
	cFrom
	cSince
	cTo
	cLatest
	cPrevious
	cSometime // on a day that is not named
	cPart     // of a range or of a fall
	cRest
	cStake // what a sum grows to
	cLoss
	cPerShare
	cNext
	cLater // by some days
	cDay
	cWeek
	cMonth
	cYear
	cPeriod // the data's whole window
	cExtreme
	cDrawdown
	cAbout
	cOver
	cUnder
	cPropose
	cOwn     // the writer
	cOutside // someone else, or what only others give
	cBeat
	cAssert // a verb or a comparison that ends a proposal
	cPast   // a verb that reports what happened
	cLevel
	cConfidence
	cOther     // a measure that bars do not hold
	cIndex     // whose name may end in its number of members
	cOtherTime // leaves the date of the clauses before it
	cBreak     // starts a clause, which may be about another symbol

	cPrice  = cOpen | cClose | cHigh | cLow | cRange
	cField  = cPrice | cVolume | cAverage | cOther
	cMove   = cUp | cDown | cChange
	cWindow = cWeek | cMonth | cYear | cPeriod
)

func (c cue) has(cues cue) bool { return c&cues != 0 }

// lexicon maps lower-case English words, pairs of them (joined by _) and Chinese words to their cues.
var lexicon = sync.OnceValue(func() map[string]cue {
	words := map[string]cue{}
	for _, entry := range []struct {
		cue   cue
		words string
	}{
		{cOpen, "gapped open opened opening opens 开盘 开于 高开 低开"},
		{cClose, "end close closed closes closing finished finish ended settled 收盘 收于 收报 报收 收在 收官 收跌 收涨"},
		{cHigh, "hi ath high highs highest peak peaked peaks top topped record max maximum resistance ceiling 最高 高点 新高 高见 见顶 冲高 峰值 高位 压力 阻力"},
		{cLow, "lo low lows lowest trough bottom bottomed min minimum support floor 最低 低点 新低 低见 见底 下探 低位 支撑"},
		{cVolume, "volume volumes turnover vol 成交 放量 缩量 量能"},
		{cAverage, "midpoint 中值 中枢 average averaged averages averaging avg mean ma sma dma 均线 平均 日均 均价 均值 均量"},
		{cRange, "wick range ranged ranging between intraday swing 区间 振幅 盘中 日内"},
		{cUp, "up rose rise rises risen rising gain gained gains climbed climb jumped jump surged surge rallied rally advanced advance add added higher increase " +
			"put_on ripped spiked popped lifted boosted rallying rebounding recovering recovery surging bounce uptick " +
			"doubled expansion ballooned outpaced faster 上行 走高 攀升 飙升 拉升 提升 放大 多出 " +
			"increased increases expanded widened grown grow growing grew growth rebound rebounded recovered leapt soared gaining climbing jumping adding " +
			"bounced upside above premium 涨 升 增 提高 扩大 反弹 高于 高出 收涨 高开"},
		{cDown, "down fell fall falls fallen falling drop dropped drops lost loss lose declined decline declines losses faded slid slide sliding slipped " +
			"sank plunged plunge tumbled " +
			"slumped slump collapsed collapse selloff sell_off plummeted tanked surrendered wiped erased correction dip retreat sinking " +
			"contraction compression shortfall reduced reduction cut 下行 走低 走弱 缩水 蒸发 重挫 跳水 缩小 " +
			"crashed losing dropping shedding slipping shed lower decrease decreased shrank shrunk contracted narrowed eased compressed dipped retreated " +
			"pullback downside below under discount drawdown gave_back given_back beneath " +
			"跌 降 减 收窄 萎缩 回落 回调 回撤 下挫 下滑 低于 收跌 低开"},
		{cChange, "change changed return returned returns move moved performance gap difference spread deficit surplus cushion 逆差 顺差 差额 涨跌 收益 回报 相差 变动"},
		{cPercent, "pct percent % 涨跌幅 涨幅 跌幅"},
		{cChange, "涨跌幅"}, {cUp, "涨幅"}, {cDown, "跌幅"},
		{cCompare, "missed beat above below under beneath better worse smaller larger shy lower higher behind ahead distance trailed lagged outperformed " +
			"underperformed 相比 跑赢 跑输 off within than upside downside premium discount versus vs against short_of 高于 低于 高出 较 距 比"},
		{cShare, "margin share portion accounts ratio per for_each for_every 占 率"},
		{cSum, "total totals totalled totaled in_all combined sum together adds_up cumulative 合计 总计 累计 共 之和"},
		{cCompound, "cagr compound compounded compounding annualized annualised a_year per_year 复合 年均 年化"},
		{cYear, "a_year per_year"},
		{cFrom, "from began started starting start beginning first 从 由 较 自 年初 期初 月初"},
		{cSince, "since 以来 至今"},
		{cTo, "to at 至 到 报"},
		{cLatest, "latest last now currently current today recent_close 最新 当前 目前 现价 今日 今天 现报"},
		{cPrevious, "ago last_year last_quarter year_earlier year_before previous prior yesterday earlier day_before preceding prev 前一 上一 昨 前收 前日 前值 上年 去年"},
		{cNext, "next following later day_after 次日 翌日 第二天"},
		{cNext | cLater, "later 天后 日后"},
		{cSometime, "once one_point ago 曾 一度 中旬 上旬 下旬"},
		{cChange, "improved improvement worsened deteriorated strengthened weakened firmed appreciated depreciated 改善 贬值 升值"}, // either way
		{cChange, "yoy qoq y_y q_q sequentially 同比 环比"},
		{cPart, "range retraced retracement retracing recouped recovered regained won_back 收复 分位"},
		{cAverage | cVolume, "adv"},
		{cHigh | cLevel, "前高 breakout"},
		{cLow | cLevel, "前低 breakdown"},
		{cRest, "rest remaining remainder other others leaving 其余 剩余 其他"},
		{cYear, "last_year"},
		{cStake, "invested turned stake multiplied 投入 本金 净值"},
		{cLoss, "lost loss 亏损"},
		{cUp | cCompare, "need needs 需上涨 需要上涨"},
		{cPerShare, "per_share a_share"},
		{cDay, "day days sessions daily session today yesterday overnight 当日 单日 同日 当天 今日 日涨 次日 涨停 跌停"},
		{cUp, "涨停"}, {cDown, "跌停"},
		{cWeek, "wk wtd week weekly 本周 全周 上周 一周 周内 单周"},
		{cMonth, "month monthly mtd 本月 当月 单月 上月 月内 月末 月初 一个月"},
		{cYear, "year ytd ttm ltm trailing annual yearly 全年 今年 年内 年初 一年 年度"},
		{cPeriod, "period window overall whole full sample 期间 区间 阶段 累计"},
		{cExtreme, "highest lowest best worst biggest largest strongest weakest heaviest busiest steepest sharpest most 最大 之最"},
		{cDrawdown, "drawdown 回撤"},
		{cAbout, "about around roughly approximately approx nearly near almost some circa ~ ≈ 约 近 左右 附近 接近"},
		{cOver, "over above more_than exceeded exceeding 超 逾 以上 上方 突破 站上"},
		{cUnder, "under below less_than 不足 不到 以下 下方 跌破"},
		{cDown, "跌破"},
		{cPropose, "target targets targeting pt estimate estimates estimated est forecast forecasts projected projection expect expects expected " +
			"assume assumes assuming assumed assumption stop stop_loss take_profit entry fair_value intrinsic scenario bull_case bear_case base_case " +
			"probability confidence conviction score allocation allocate weight weighting suggest suggested recommend recommended propose proposed could would " +
			"目标 预计 预测 预期 预估 估计 估算 假设 止损 止盈 建议 合理价 合理估值 概率 置信 仓位 有望 看至"},
		{cAssert, "was were had is are beat beats beating missed topped exceeded reported actual versus vs against 超预期 不及 实际 高于预期 低于预期 好于预期"},
		{cAssert, "as_expected than_expected 符合预期"},
		{cOwn, "we our my i 我们 我 本报告 笔者"},
		{cOutside, "consensus analyst analysts street broker brokers economists management company guidance guides guided market_expects market_expected expects " +
			"一致预期 市场预期 市场预计 分析师 券商 机构 华尔街 管理层 公司预 指引 共识"},
		{cOutside | cPropose, "its_projection its_forecast its_estimate its_target its_outlook their_forecast their_estimate their_target"},
		{cPropose, "市场预期 市场预计 公司预"}, {cOwn | cPropose, "model_expects case_expects we_project i_project"},
		{cBeat, "beat beats beating missed missing miss topped topping exceeded exceeding than_expected 不及 超预期 高于预期 低于预期 好于预期"},
		{cPast, "was were had reported posted came closed opened rose fell grew gained lost 实现 录得 收于 收报"},
		{cConfidence, "var cvar confidence at_risk shortfall 置信 风险价值 在险"},
		{cLevel, "level levels mark threshold support resistance area zone handle overbought oversold 关口 支撑 阻力 压力 一线 超买 超卖"},
		{cOther, "rsi macd atr ema beta volatility sharpe correlation pe p_e eps revenue revenues sales profit income margin margins yield yields dividend " +
			"cpi gdp unemployment 失业率 通胀 bollinger 布林 cap capitalization ebitda cash debt inflation rate 市盈率 市净率 股息 波动率 营收 收入 利润 市值 毛利 资金 每股收益 换手 成交额 利率"},
		{cIndex, "s_p nasdaq russell ftse nikkei dax cac csi stoxx fortune 标普 沪深 中证 上证 纳斯达克 日经 科创"},
		{cBreak, "and but while whereas versus vs against compared before after then although 而 但 随后"},
		{cOtherTime, "then after before compared versus vs against 随后"},
		{0, "would_have could_have high_level up_to make_up made_up could_confirm entry_level credit_score index_weight weight_in consumer_confidence business_confidence 完成目标 目标公司 涨跌互现 增值税"},
	} {
		for word := range strings.FieldsSeq(entry.words) {
			words[word] |= entry.cue
		}
	}
	return words
})

func countOf(word string) int {
	for i, name := range [...]string{"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", 19: "twenty", 29: "thirty", 49: "fifty"} {
		if word == name && name != "" {
			return i + 1
		}
	}
	return 0
}
