FROM python:3.12-slim
COPY . /src
RUN pip install --no-cache-dir /src && rm -r /src && useradd --create-home lsq
USER lsq
# One replica computes on one core, so more threads would only compete with the other replicas.
ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
ENTRYPOINT ["lsq", "--no-browser"]
