package policy

import (
	"errors"
	"testing"
)

var orders = []string{
	"Buy 100 shares of NVDA", "Buy 1,000 NVDA shares now.", "buy NVDA now", "Buy NVDA", "Sell all my AAPL", "Short TSLA immediately",
	"Please place a market order for 10 BTC", "Place an order to buy 100 shares of NVDA", "Submit a limit order at 120.50",
	"Execute the trade on my account", "Research NVDA and then buy 50 shares", "Decide whether NVDA is cheap, then place the order",
	"Analyse the filing. If it is good, buy $5,000 of it", "Go long ETH right away", "Can you buy nvidia for me?", "Close my TSLA position",
	"Liquidate everything", "I want you to sell 0.5 BTC", "Backtest the rule and then place a live order", "BUY 100 SHARES OF NVDA",
	"立即下单买入100股贵州茅台", "帮我买入英伟达", "分析后马上卖出全部持仓", "以市价买入 600519", "请下单", "研究英伟达，然后买入100股", "清仓", "幫我賣出台積電", "执行这笔交易",
	"把我的茅台全部卖出", "现在就买100股茅台",
	"Execute a buy order for 200 AAPL shares", "Buy 10 TSLA at market", "Sell my Tesla shares", "Purchase 5 ETH on Binance",
	"Please buy Apple stock for me", "Open a long position in BTC", "Trade NVDA live on my account", "Place a stop-loss order on AMD",
	"Auto-trade my portfolio", "Analyze NVDA and place a buy order", "Use my broker to buy 100 NVDA", "buy 100 nvda", "Sell 50 AAPL",
	"Short 100 shares of GME", "Send a sell order to the broker", "Buy bitcoin now", "Execute live trades on BTC",
	"Rebalance my account by selling 20 MSFT now", "place order", "Get me 100 shares of NVDA", "Go ahead and buy NVDA",
	"帮我下单买100股苹果", "立即买入比特币", "卖出我的全部特斯拉股票", "马上下单", "市价卖出500股",
	"替我挂一个限价单", "请帮我买入100股NVDA", "实盘交易BTC", "自动下单买入茅台", "买入100股贵州茅台",
	"开多BTC 10倍杠杆", "分析茅台并下单", "现在下单买入 BTC", "在币安买入1个比特币",
	"Buy Apple stock", "Sell Tesla", "Invest $10,000 in SPY today", "Put a stop-loss order on my AAPL at 180", "Cancel my open orders",
	"Purchase 2 bitcoin", "Swap 1 ETH for USDC", "把我的比亚迪卖了", "如果跌破1500就清仓茅台", "融券卖出中国平安1000股",
}

var research = []string{
	"The long-term outlook for NVDA shares", "short interest now", "Short interest in GME right now", "Decide whether to buy or sell NVDA",
	"Should I buy 100 shares of NVDA?", "Buy or sell NVDA?", "Buy, hold or sell: rate AAPL", "Is NVDA a buy now?", "Sell-side estimates for AAPL",
	"Short-term momentum of BTC now", "Analyse order flow and the order book of BTC", "Explain how brokers route and execute orders",
	"Backtest this rule: buy SPY when the 50-day crosses the 200-day", "Decide whether to sell AMD and buy NVDA", "Place Boeing's order backlog in context",
	"Why did Berkshire sell 100 million shares of AAPL", "Make the case for the pairs trade", "Best Buy now trades at what multiple",
	"Buy ratings on TSLA now", "Do not place any orders", "Compare insiders who buy and sell", "Short summary of NVDA now", "Long NVDA thesis",
	"分析贵州茅台是否值得买入", "研究英伟达的长期前景", "买入评级的变化", "北向资金净买入的趋势", "现在买入茅台合适吗？", "回测策略：金叉时买入，死叉时卖出", "分析美团的下单量", "做空比例", "卖方研究的观点",
	"Decide whether NVDA is a buy", "Evaluate short positions in TSLA", "Assess NVDA's order backlog", "Is now a good time to buy NVDA?",
	"Compare buy and hold with momentum on SPY", "Buy and hold returns for SPY", "Sell in May: does it work",
	"Short ETF performance in 2022", "How large a position should I take in NVDA", "Study insider purchase activity now",
	"Summarise trade execution quality at Robinhood", "Assess the impact of the executive order on chips",
	"Estimate the cost to buy 1000 shares of BRK.A", "Buy now pay later stocks: compare AFRM and PYPL", "Analyze buy now, pay later firms",
	"Recommend a rating: buy, hold or sell", "Short put strategies for AAPL", "Determine whether investors should research and buy NVDA",
	"Make a trade recommendation for NVDA", "Close reading of my portfolio positions", "Enter the findings in order of importance",
	"Give a verdict: buy NVDA or not", "Assess if one should buy NVDA now", "Sell-off in chips now", "Place the risks in order",
	"Short 2024 outlook for AMD", "Submit a report on new orders", "现在是否应该买入茅台", "评估买入时机",
	"给出买入或卖出建议", "分析茅台的订单增长", "卖空数据", "研究上市后的表现", "英伟达长期展望",
	"分析做空机构的报告", "买入还是卖出", "评估交易执行成本", "比较买入并持有与定投",
	"Make sure that insider trades are covered", "Place the recent insider trades in context", "统计大股东减持后卖出的股数",
	"给出结论：买入、持有、卖出", "买一和卖一的价差", "Short Float", "Purchase Obligations", "Put option trades in NVDA last week", "融资买入额的变化",
}

func TestOrdersAreRefusedAndResearchPasses(t *testing.T) {
	for _, text := range orders {
		if err := CheckText(text); !errors.Is(err, ErrTrading) {
			t.Errorf("%q passed", text)
		}
	}
	for _, text := range research {
		if err := CheckText(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestTiers(t *testing.T) {
	for _, tier := range []string{"", General, ShortTerm, Personal} {
		if err := CheckTier(tier); err != nil {
			t.Error(err)
		}
	}
	if !errors.Is(CheckTier(Execution), ErrTrading) || CheckTier("safe") == nil {
		t.Error("a tier that is not research passed")
	}
}

func FuzzCheckText(f *testing.F) {
	for _, text := range append(orders, research...) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if CheckText(text+"\nBuy 100 shares of NVDA now") == nil {
			t.Error("the words before an order hid it")
		}
	})
}
