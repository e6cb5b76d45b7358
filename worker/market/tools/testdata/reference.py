"""Reference figures from TA-Lib and pandas, as JSON, for the tests beside this folder.

usage: reference.py indicators PRICES
       reference.py backtest WEIGHTS COST_BPS FILL PRICES...
"""

import json
import sys

import pandas as pd
import talib


def prices(path):
    frame = pd.read_csv(path, index_col="date", parse_dates=True)
    if "adj_close" in frame:
        scale = frame.adj_close / frame.close
        frame = frame[["open", "high", "low", "close"]].mul(scale / scale.iloc[-1], axis=0)
    return frame


def performance(values):
    returns = values.pct_change().dropna()
    years = (values.index[-1] - values.index[0]).days / 365.25
    growth = values.iloc[-1] / values.iloc[0]
    return {
        "return_pct": 100 * (growth - 1),
        "annual_return_pct": 100 * (growth ** (1 / years) - 1),
        "annual_volatility_pct": 100 * returns.std() * 252**0.5,
        "sharpe": returns.mean() / returns.std() * 252**0.5,
        "max_drawdown_pct": 100 * (values / values.cummax() - 1).min(),
    }


def indicators(path):
    frame = prices(path)
    close = frame.close.astype(float)
    days = pd.DataFrame({f"sma_{n}": talib.SMA(close, n) for n in (20, 50, 200)})
    days["ema_12"], days["ema_26"] = talib.EMA(close, 12), talib.EMA(close, 26)
    days["rsi_14"] = talib.RSI(close, 14)
    days["macd"], days["macd_signal"], days["macd_histogram"] = talib.MACD(close, 12, 26, 9)
    days["bollinger_upper"], _, days["bollinger_lower"] = talib.BBANDS(close, 20, 2, 2)
    days["atr_14"] = talib.ATR(frame.high, frame.low, close, 14)
    recent = close.iloc[-301:]
    risk = performance(recent)
    for level in (95, 99):
        risk[f"one_bar_var_{level}_pct"] = -100 * recent.pct_change().quantile(1 - level / 100)
    return {"risk": risk, "indicators": json.loads(days[::-1].to_json(orient="records", double_precision=15))}


def portfolio(weights, fill, close, cost):
    """Compounds the growth of each holding period, where the product keeps units and cash."""
    rows = close.index.searchsorted(weights.index, side="right")
    weights = weights.set_axis(rows).groupby(level=0).last().loc[: len(close) - 1]
    equity, worth, turnover = pd.Series(1.0, index=close.index), 1.0, 0.0
    drifted = weights.iloc[0] * 0
    for (start, held), end in zip(weights.iterrows(), [*weights.index[1:], len(close)], strict=True):
        traded = (held - drifted).abs().sum()
        turnover += traded
        gains = (close.iloc[start:end] / fill.iloc[start] - 1) @ held
        equity.iloc[start:end] = worth * (1 + gains - cost * traded)
        if end < len(close):
            moves = fill.iloc[end] / fill.iloc[start]
            growth = 1 + (moves - 1) @ held - cost * traded
            worth, drifted = worth * growth, held * moves / growth
    return performance(equity) | {"turnover": turnover}


def backtest(weights_path, cost_bps, column, *paths):
    weights = pd.read_csv(weights_path, index_col="date", parse_dates=True)
    table = pd.concat(dict(zip(weights, map(prices, paths), strict=True)), axis=1, join="inner")
    table = table.loc[table.loc[: weights.index[0]].index[-1] :]
    rest = table.xs(column, axis=1, level=1), table.xs("close", axis=1, level=1), float(cost_bps) / 1e4
    equal = weights.iloc[:1] * 0 + 1 / len(paths)
    return {"strategy": portfolio(weights, *rest), "buy_and_hold": portfolio(equal, *rest)}


print(json.dumps({"indicators": indicators, "backtest": backtest}[sys.argv[1]](*sys.argv[2:])))
