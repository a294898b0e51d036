from paging import NoSuchPage, get_page, page_count


def list_orders(orders, page=1, per_page=10):
    """Return (status, body). The body's `next` is None on the last page."""
    try:
        items = get_page(orders, page, per_page)
    except NoSuchPage:
        return 404, {"error": "no such page"}
    pages = page_count(len(orders), per_page)
    return 200, {"items": items, "pages": pages, "next": page + 1 if page < pages else None}
