from merge import fill

SUBJECT = "[{number}] {title}"
BODY = "Our {queue} team has your message:\n\n{message}"


def acknowledgement(number, title, message, queue):
    values = {"number": number, "title": title, "message": message, "queue": queue}
    return {"subject": fill(SUBJECT, values), "body": fill(BODY, values)}
