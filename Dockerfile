FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 BLINDREVIEW_DATA=/data

# The pinned libraries come first, so that a change to our own code reuses their layer.
COPY requirements.txt /source/
RUN pip install --requirement /source/requirements.txt
COPY . /source/
RUN pip install --no-deps /source \
    && useradd --uid 10001 --create-home blindreview \
    && install --directory --owner blindreview --mode 700 /data

USER blindreview
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["blindreview", "serve", "--host", "0.0.0.0"]
