"""List prices, from the table that comes with the `api` extra. Nothing is downloaded."""


def price(model: str, input_tokens: int, output_tokens: int, provider: str = "") -> float | None:
    try:
        import genai_prices
    except ImportError:
        return None
    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        found = genai_prices.calc_price(usage, model, provider_id=provider or None)
    except LookupError:
        return None
    return float(found.total_price)
