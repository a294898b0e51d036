"""Repeating timers."""


def every(wheel, period, callback):
    def beat():
        callback()
        wheel.schedule(period, beat)

    wheel.schedule(period, beat)
