FROM python:3.11-slim-bookworm

# PyPI's torch brings CUDA, several GB of it. Naming PyTorch's CPU index here avoids that.
ARG PIP_EXTRA_INDEX_URL
RUN --mount=type=bind,target=/source,rw \
    pip install --no-cache-dir --constraint /source/constraints.txt /source

# The user's home is the volume, so the encoder and the embeddings outlive a container too.
RUN useradd --uid 1000 --create-home --home-dir /data studyplatform
USER studyplatform
WORKDIR /data
RUN mkdir backups
ENV STUDYPLATFORM_HOME=/data/home PYTHONUNBUFFERED=1

EXPOSE 8000
CMD ["sh", "-c", "studyplatform migrate && exec gunicorn -c python:studyplatform.gunicorn --bind 0.0.0.0:8000"]
